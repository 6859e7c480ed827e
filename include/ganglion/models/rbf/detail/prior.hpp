// What a basis-function network keeps about its earlier training.
#pragma once

#include "ganglion/core/types.hpp"

#include <memory>

namespace ganglion::detail {

/// Statistics of the rows that the weights were fitted to. A cell is the region nearest to one center.
template <class T>
struct RowSummary {
  Vector<T> cell_weights{};  ///< The number of rows in each cell.
  Matrix<T> cell_means{}, cell_deviations{};
  Vector<T> training_rmse{}, held_out_rmse{};  ///< One for each output.
  double penalty = 0;                          ///< On the squared weights; 0 if it is unknown.
};

template <class T>
struct RbfPrior {
  double weight = 0;  ///< The number of rows and on-line steps that the weights came from.
  bool has_given_weights = false;
  /// Whether train() chose them, and so may replace them.
  bool has_learned_centers = false, has_learned_widths = false;
  std::shared_ptr<const RowSummary<T>> summary{};  ///< From the default training.

  void discard_rows() noexcept {
    weight = 0;
    has_given_weights = false;
    summary.reset();
  }
};

}  // namespace ganglion::detail
