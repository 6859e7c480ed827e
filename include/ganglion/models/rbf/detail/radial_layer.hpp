// The hidden layer of a basis-function network.
#pragma once

#include <utility>

#include "ganglion/kernel/finite.hpp"
#include "ganglion/models/rbf/detail/radial_kernel.hpp"
#include "ganglion/models/rbf/options.hpp"

namespace ganglion::detail {

/// Centers and widths, one row a unit, with a packed copy for the kernel.
template <class T>
class RadialLayer {
 public:
  RadialLayer(Basis basis, Matrix<T> centers, Matrix<T> widths)
      : centers_(std::move(centers)),
        widths_(std::move(widths)),
        panels_(2 * stride() * inputs()),
        wavelet_factor_(basis == Basis::wavelet ? 2 / static_cast<T>(inputs()) : 0) {
    kernel::require_finite("centres", make_view(centers_));
    kernel::require_finite("widths", make_view(widths_));
    constexpr Index panel_size = kernel::radial_panel_size<T>;
    for (Index unit = 0; unit < units(); ++unit) {
      for (Index input = 0; input < inputs(); ++input) {
        const T width = widths_(unit, input);
        require(width > 0 && is_finite(1 / width), "widths: expected values above 0, got ", width, " in row ",
                unit, ", column ", input);
        T* const center =
            &panels_[(unit / panel_size * inputs() + input) * 2 * panel_size + unit % panel_size];
        center[0] = centers_(unit, input);
        center[panel_size] = 1 / width;
      }
    }
  }

  Index units() const { return centers_.rows(); }
  Index inputs() const { return centers_.cols(); }
  const Matrix<T>& centers() const { return centers_; }
  const Matrix<T>& widths() const { return widths_; }

  /// The number of values that compute_values() writes for each row.
  Index stride() const { return round_up(units(), kernel::radial_panel_size<T>); }

  /// Writes the units' values for each row of X to `values`, and returns a view of them.
  View<T> compute_values(const View<T>& X, Padded<T> values) const {
    kernel::compute_radial_values<T>(
        {.panels = panels_.padded(), .units = units(), .wavelet_factor = wavelet_factor_}, X, values,
        stride());
    return {values.get(), X.rows, units(), stride(), 1};
  }

  /// The derivative of a unit's value by u, at the sample x.
  T compute_derivative(Index unit, const T* x) const {
    const T u = (Eigen::RowVectorX<T>::Map(x, inputs()) - centers_.row(unit))
                    .cwiseQuotient(widths_.row(unit))
                    .squaredNorm();
    return is_finite(u) && u < kernel::radial_cutoff<T> ? (wavelet_factor_ * (u - 1) - 1) * std::exp(-u) : 0;
  }

 private:
  Matrix<T> centers_, widths_;
  Buffer<T> panels_;
  T wavelet_factor_;
};

}  // namespace ganglion::detail
