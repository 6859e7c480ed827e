// Every kind of expression and container must be read as its copy is.
#include <deque>
#include <span>
#if __has_include(<mdspan>)
#include <mdspan>
#endif

#include "ganglion/core/arguments.hpp"
#include "ganglion/core/random.hpp"
#include "support/catch.hpp"

namespace {

/// Compares the argument, as a matrix and if possible as one sample, with get_expected(row, column).
void check_argument(int line, const auto& argument, gn::Index rows, gn::Index columns,
                    const std::function<float(gn::Index, gn::Index)>& get_expected) {
  using T = float;
  CAPTURE(line, rows, columns);
  const gn::detail::SharedView<T> view(argument);
  REQUIRE(std::pair(view.rows, view.columns) == std::pair(rows, columns));
  gn::Index mismatch_count = 0;
  for (gn::Index k = 0; k < rows * columns; ++k)
    mismatch_count += view(k / columns, k % columns) != get_expected(k / columns, k % columns);
  if (rows == 1 || columns == 1) {
    const auto sample = GANGLION_VECTOR_ARGUMENT("x", argument, rows * columns);
    for (gn::Index k = 0; k < rows * columns; ++k)
      mismatch_count += sample.data()[k] != get_expected(k / columns, k % columns);
  }
  CHECK(mismatch_count == 0);
}

}  // namespace

/// The last argument is the expected value in row i and column j.
#define CHECK_ARGUMENT(argument, rows, columns, ...) \
  check_argument(                                    \
      __LINE__, argument, rows, columns,             \
      [&]([[maybe_unused]] gn::Index i, [[maybe_unused]] gn::Index j) -> float { return __VA_ARGS__; })

TEMPLATE_TEST_CASE("Eigen expressions are read as their values", "", gn::Matrix<float>, Eigen::MatrixXf) {
  using Eigen::seqN;
  gn::Random random(1);
  for (int trial = 0; trial < 20; ++trial) {
    // Halves of the rows and columns, which are sometimes 1.
    const gn::Index r = 1 + random.below(4), c = 1 + random.below(4);
    TestType M = random.uniform_matrix<float>(2 * r, 2 * c);
    const TestType& constant = M;
    const std::vector<gn::Index> indices{1, 0, 1};
    const Eigen::Ref<const TestType> reference = M.bottomRightCorner(r, c);

    CHECK_ARGUMENT(M, 2 * r, 2 * c, M(i, j));
    CHECK_ARGUMENT(M.block(1, 1, r, c), r, c, M(i + 1, j + 1));
    CHECK_ARGUMENT(constant.row(1), 1, 2 * c, M(1, j));
    CHECK_ARGUMENT(M.col(1).tail(r), r, 1, M(r + i, 1));
    CHECK_ARGUMENT(M.row(1).transpose().array(), 2 * c, 1, M(1, i));
    CHECK_ARGUMENT(M.array().transpose().matrix().topRows(c), c, 2 * r, M(j, i));
    CHECK_ARGUMENT(reference, r, c, M(r + i, c + j));
    CHECK_ARGUMENT(reference.col(0), r, 1, M(r + i, c));
    CHECK_ARGUMENT((Eigen::Map<Eigen::VectorXf, 0, Eigen::InnerStride<2>>(M.data(), r)), r, 1,
                   M.data()[2 * i]);
    CHECK_ARGUMENT(M.diagonal(), 2 * std::min(r, c), 1, M(i, i));
    CHECK_ARGUMENT(M.colwise().reverse(), 2 * r, 2 * c, M(2 * r - 1 - i, j));
    CHECK_ARGUMENT(M.row(0).replicate(3, 1), 3, 2 * c, M(0, j));
    CHECK_ARGUMENT(2 * M.array().col(0), 2 * r, 1, 2 * M(i, 0));

    CHECK_ARGUMENT(M.col(1).reshaped(r, 2), r, 2, M(i + r * j, 1));
    CHECK_ARGUMENT(gn::Matrix<float>(M.col(1).reshaped(r, 2)), r, 2, M(i + r * j, 1));
    CHECK_ARGUMENT(M.col(1).reshaped(r, 2).transpose(), 2, r, M(j + r * i, 1));
    CHECK_ARGUMENT(M.row(1).template reshaped<Eigen::RowMajor>(2, c), 2, c, M(1, c * i + j));
    CHECK_ARGUMENT(M.topLeftCorner(r, c).reshaped(), r * c, 1, M(i % r, i / r));
    CHECK_ARGUMENT(M.template reshaped<Eigen::RowMajor>(1, 4 * r * c), 1, 4 * r * c,
                   M(j / (2 * c), j % (2 * c)));

    CHECK_ARGUMENT(M(seqN(0, r, 2), 1), r, 1, M(2 * i, 1));
    CHECK_ARGUMENT(M(1, seqN(1, c, 2)), 1, c, M(1, 2 * j + 1));
    CHECK_ARGUMENT(constant(seqN(1, r, 2), seqN(0, c, 2)), r, c, M(2 * i + 1, 2 * j));
    CHECK_ARGUMENT(M(seqN(0, r, 2), seqN(1, c)).transpose(), c, r, M(2 * j, i + 1));
    CHECK_ARGUMENT(M(seqN(2 * r - 1, r, -1), seqN(0, c)), r, c, M(2 * r - 1 - i, j));
    CHECK_ARGUMENT(M(indices, seqN(0, c)), 3, c, M(indices[static_cast<std::size_t>(i)], j));
  }
}

TEST_CASE("standard containers are read as their values") {
  std::vector<float> values{0, 1, 2, 3, 4, 5};
  const std::array<std::array<float, 3>, 2> rows{{{0, 1, 2}, {3, 4, 5}}};
  const float c_array[] = {0, 1, 2};
  CHECK_ARGUMENT(values, 6, 1, static_cast<float>(i));
  CHECK_ARGUMENT(c_array, 3, 1, static_cast<float>(i));
  CHECK_ARGUMENT(std::span(values).subspan(2), 4, 1, static_cast<float>(i + 2));
  CHECK_ARGUMENT(std::deque<float>(values.begin(), values.end()), 6, 1, static_cast<float>(i));
  CHECK_ARGUMENT(rows, 2, 3, static_cast<float>(3 * i + j));
  CHECK_ARGUMENT((std::vector<Eigen::Vector2f>{{0, 1}, {2, 3}, {4, 5}}), 3, 2, static_cast<float>(2 * i + j));
#ifdef __cpp_lib_mdspan
  using Extents = std::dextents<std::size_t, 2>;
  CHECK_ARGUMENT(std::mdspan(values.data(), 6), 6, 1, static_cast<float>(i));
  CHECK_ARGUMENT(std::mdspan(values.data(), 2, 3), 2, 3, static_cast<float>(3 * i + j));
  CHECK_ARGUMENT((std::mdspan<const float, Extents, std::layout_left>(values.data(), 2, 3)), 2, 3,
                 static_cast<float>(i + 2 * j));
  CHECK_ARGUMENT(std::mdspan(values.data(), std::layout_stride::mapping(Extents(1, 3), std::array{6, 2})), 1,
                 3, static_cast<float>(2 * j));
#endif
}

TEST_CASE("stored data are read in place") {
  Eigen::MatrixXf M(4, 3);
  std::vector<float> values(3);
  CHECK(gn::detail::SharedView<float>(M.bottomRows(2).transpose()).data == &M(2, 0));
  CHECK(gn::detail::SharedView<float>(values).data == values.data());
}
