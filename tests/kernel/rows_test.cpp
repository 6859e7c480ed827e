#include "ganglion/core/random.hpp"
#include "ganglion/data/detail/standardize_kernels.hpp"
#include "ganglion/kernel/cholesky.hpp"
#include "ganglion/kernel/copy.hpp"
#include "ganglion/kernel/finite.hpp"
#include "support/catch.hpp"

namespace {

template <class T>
gn::detail::Buffer<T> make_buffer(const gn::Matrix<T>& values) {
  gn::detail::Buffer<T> buffer(values.size());
  std::copy_n(values.data(), values.size(), buffer.data());
  return buffer;
}

}  // namespace

TEMPLATE_TEST_CASE("the row kernels equal Eigen at unaligned sizes", "[kernel]", float, double) {
  using T = TestType;
  using Table = gn::Matrix<T>;
  using gn::detail::make_view;
  gn::Random random(1);
  for (int trial = 0; trial < 100; ++trial) {
    const gn::Index rows = 1 + random.below(trial % 10 == 0 ? 600 : 40),
                    columns = 1 + random.below(trial % 2 == 0 ? 70 : 5);
    CAPTURE(rows, columns);
    const Table a = random.uniform_matrix<T>(rows, columns), b = random.uniform_matrix<T>(1, columns),
                c = random.uniform_matrix<T>(1, columns);

    Table transposed(columns, rows), dots(rows, 1);
    gn::kernel::copy_rows(make_view(a).transposed(), transposed.data(), rows);
    CHECK(transposed == a.transpose());

    gn::kernel::dot_rows(make_view(a), b.data(), T(2), dots.data());
    CHECK(test::distance(dots, a.lazyProduct(b.transpose()).array() + 2) < 100 * test::epsilon<T>);

    CHECK(gn::kernel::dot(b.data(), c.data(), columns) ==
          Approx(b.row(0).dot(c.row(0))).margin(100 * test::epsilon<T>));
    Table combined = b, scaled = a;
    gn::kernel::combine(combined.data(), 2, combined.data(), -3, c.data(), columns);
    CHECK(test::distance(combined, 2 * b - 3 * c) <= 8 * test::epsilon<T>);
    gn::kernel::scale_columns(scaled.data(), scaled.data(), b.data(), c.data(), rows, columns);
    CHECK(test::distance(scaled, (a * b.row(0).asDiagonal()).rowwise() + c.row(0)) <= 2 * test::epsilon<T>);

    const gn::Index row_indices[] = {rows - 1, 0, rows / 2};
    gn::detail::Buffer<T> standardized(3 * columns);
    CHECK(gn::kernel::standardize<T>({.mean = make_buffer(b).padded(), .factor = make_buffer(c).padded()},
                                     make_view(a), row_indices, 3, standardized.padded()));
    for (gn::Index i = 0; i < 3; ++i) {
      CHECK(test::distance(Table::Map(&standardized[i * columns], 1, columns),
                           (a.row(row_indices[i]) - b).cwiseProduct(c)) <= 2 * test::epsilon<T>);
    }

    const Eigen::VectorXd weights = random.uniform_matrix<double>(rows, 1);
    const Eigen::RowVectorXd shift = b.template cast<double>();
    const Eigen::MatrixXd offsets = a.template cast<double>().rowwise() - shift;
    Eigen::RowVectorXd sums = 0 * shift, squares = sums;
    for (gn::Index row = 0; row < rows; ++row) {
      gn::kernel::add_moments({.shifts = shift.data(), .sums = sums.data(), .squares = squares.data()},
                              &a(row, 0), columns, weights[row]);
    }
    CHECK(test::distance(sums, weights.transpose().lazyProduct(offsets)) < 1e-12);
    CHECK(test::distance(squares, weights.transpose().lazyProduct(offsets.cwiseAbs2())) < 1e-12);

    const gn::Index stride = gn::detail::round_up(columns, gn::detail::cache_line_size<T>);
    gn::detail::Buffer<T> gathered(3 * stride);
    gn::kernel::gather_rows(make_view(a), row_indices, 3, gathered.padded(), stride);
    for (gn::Index i = 0; i < 3; ++i)
      CHECK(Table::Map(&gathered[i * stride], 1, columns) == a.row(row_indices[i]));

    Table non_finite = a;
    non_finite(random.below(rows), random.below(columns)) =
        trial % 3 == 0 ? test::nan<T>() : -test::infinity<T>();
    CHECK(gn::kernel::all_finite(make_view(a)));
    CHECK(!gn::kernel::all_finite(make_view(non_finite)));
    CHECK(!gn::kernel::all_finite(make_view(non_finite).transposed()));
  }
}

TEMPLATE_TEST_CASE("the normal equations are solved with a small residual", "[kernel]", float, double) {
  using T = TestType;
  gn::Random random(2);
  for (const gn::Index size : {1, 2, 15, 16, 17, 33, 100}) {
    const gn::Matrix<T> a = random.uniform_matrix<T>(size + 3, size);
    const gn::Index stride = gn::kernel::padded_stride<T>(size);
    gn::detail::Buffer<T> gram(size * stride);
    gn::kernel::add_gram<T>({make_buffer(a).padded(), a.rows(), size, size}, gram.padded(), stride);
    const gn::Matrix<T> matrix = a.transpose().lazyProduct(a) + gn::Matrix<T>::Identity(size, size);

    gn::kernel::Cholesky<T> cholesky;
    for (const bool invert : {false, true}) {
      REQUIRE(cholesky.factor({gram.data(), size, size, stride}, T(0.25),
                              gn::Vector<T>::Constant(size, 0.75).eval().data(), invert));
      double trace = 0;
      for (gn::Index i = 0; i < size; ++i) {
        gn::Vector<T> x = gn::Vector<T>::Unit(size, i);
        cholesky.solve(x.data());
        CHECK(test::distance(matrix.lazyProduct(x), gn::Vector<T>::Unit(size, i)) < 500 * test::epsilon<T>);
        trace += static_cast<double>(x[i]);
      }
      if (invert) CHECK(cholesky.inverse_trace() == Approx(trace).epsilon(100 * test::epsilon<T>));
    }
    CHECK(!cholesky.factor({gram.data(), size, size, stride}, -1000));
  }
}
