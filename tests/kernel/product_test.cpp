#include "ganglion/kernel/product.hpp"

#include "ganglion/core/buffer.hpp"
#include "ganglion/core/dense_data.hpp"
#include "ganglion/core/random.hpp"
#include "support/catch.hpp"

TEMPLATE_TEST_CASE("the product equals Eigen's at unaligned sizes", "[kernel]", float, double, long double) {
  using T = TestType;
  gn::Random random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const gn::Index rows = 1 + random.below(trial % 20 == 0 ? 70 : 19),
                    depth = 1 + random.below(trial % 10 == 0 ? 700 : 40);
    const gn::Index columns = 1 + random.below(trial % 3 == 0 ? 150 : 4), stride = columns + random.below(2);
    const gn::Matrix<T> a = random.uniform_matrix<T>(rows, depth), a_transposed = a.transpose();
    const gn::Matrix<T> b = random.uniform_matrix<T>(depth + 1, stride);
    const gn::Matrix<T> before = random.uniform_matrix<T>(rows, stride);
    // Both buffers are used from their second value, so that no vector is aligned.
    gn::detail::Buffer<T> b_values(b.size() + 1), c_values(before.size() + 1);
    Eigen::Map<gn::Matrix<T>>(b_values.data() + 1, depth + 1, stride) = b;
    Eigen::Map<gn::Matrix<T>> c(c_values.data() + 1, rows, stride);
    c = before;

    const auto a_view =
        random.below(2) == 0 ? gn::detail::make_view(a) : gn::detail::make_view(a_transposed).transposed();
    gn::kernel::Product<T> product{.a = a_view,
                                   .b = b_values.padded() + 1,
                                   .b_stride = stride,
                                   .c = c_values.padded() + 1,
                                   .c_stride = stride,
                                   .columns = columns};
    gn::Matrix<T> expected = before;
    expected.leftCols(columns) = a.lazyProduct(b.topLeftCorner(depth, columns));
    const gn::Index initial_kind = random.below(3);
    if (initial_kind == 1) {
      product.initial = product.b + depth * stride;
      expected.leftCols(columns).rowwise() += b.row(depth).head(columns);
    } else if (initial_kind == 2) {
      product.initial = product.c;
      product.initial_stride = stride;
      expected.leftCols(columns) += before.leftCols(columns);
    }
    gn::kernel::multiply(product);
    CAPTURE(rows, depth, columns, initial_kind);
    CHECK(test::distance(c, expected) <= 4 * static_cast<double>(depth) * std::max(test::epsilon<T>, 1e-16));
    CHECK(c_values.data()[c_values.size()] == 0);
  }
}
