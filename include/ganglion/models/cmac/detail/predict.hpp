#pragma once

#include <algorithm>

#include "ganglion/kernel/parallel.hpp"
#include "ganglion/models/cmac/detail/impl.hpp"

namespace ganglion::detail {

/// One row of outputs for each row of X, which must be finite.
template <class T>
Matrix<T> predict_cmac_rows(const CmacImpl<T>& impl, const View<T>& X, int threads) {
  constexpr Index rows_per_task = 2048;
  constexpr double operations_per_weight = 100;  // A cache miss, in operations of a matrix product.
  const kernel::Tiling<T>& tiling = impl.layout.tiling;
  Matrix<T> Y(X.rows, impl.layout.options.outputs);
  const Index task_count = ceil_div(X.rows, rows_per_task);
  const double operation_count = operations_per_weight * static_cast<double>(X.rows) *
                                 static_cast<double>(tiling.layers + tiling.inputs);
  parallel_for(task_count, choose_thread_count(threads, task_count, operation_count), [&](Index task, int) {
    const Index first = task * rows_per_task;
    const View<T> rows = X.middle_rows(first, std::min(rows_per_task, X.rows - first));
    kernel::dispatch<T>([&](auto target) { cmac_predict(target, impl, rows, &Y(first, 0)); });
  });
  return Y;
}

}  // namespace ganglion::detail
