"""scikit-learn's L-BFGS on the peaks surface, stopped as soon as it reaches the goal."""

import statistics
import time
import warnings
from typing import Any

from sklearn.neural_network import MLPRegressor
from support.problems import sample_peaks
from support.timing import format_peak_memory, print_result


class GoalStoppingRegressor(MLPRegressor):  # type: ignore[misc]
    """Stops at the first evaluation that meets the goal."""

    def _loss_grad_lbfgs(self, *arguments: Any) -> Any:  # noqa: ANN401
        loss, gradient = super()._loss_grad_lbfgs(*arguments)
        if 2 * loss <= 4e-4:
            raise TimeoutError
        return loss, gradient


def main() -> None:
    warnings.simplefilter("ignore")
    times, converged_count = [], 0
    for seed in range(9):
        x, y = sample_peaks(2000, seed)
        net = GoalStoppingRegressor(
            hidden_layer_sizes=(20, 20),
            activation="tanh",
            solver="lbfgs",
            alpha=0,
            tol=0,
            max_iter=5000,
            random_state=seed,
        )
        start = time.perf_counter()
        try:
            net.fit(x, y)
        except TimeoutError:
            converged_count += 1
        times.append(time.perf_counter() - start)
    note = f"{converged_count} of 9 reach it; {format_peak_memory()}"
    print_result("Fit peaks to RMSE 0.02", "scikit-learn L-BFGS", statistics.median(times), "s", note)


main()
