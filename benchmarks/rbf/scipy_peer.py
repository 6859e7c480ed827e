"""The same fit from SciPy's routines, with a tuned width and decay, and SciPy's own interpolator."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.vq import kmeans2
from scipy.interpolate import RBFInterpolator
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist
from support.problems import sample_peaks
from support.timing import measure_seconds, print_result

Matrix: TypeAlias = NDArray[np.float64]
X, Y, TEST_X, TEST_Y = (part.astype(np.float64) for part in (*sample_peaks(2000, 1), *sample_peaks(100_000, 2)))
WIDTH, DECAY = 0.8, 1e-9


def evaluate_basis(rows: Matrix, centers: Matrix) -> Matrix:
    squared_distances: Matrix = cdist(rows / WIDTH, centers / WIDTH, "sqeuclidean")
    return np.exp(np.negative(squared_distances, out=squared_distances), out=squared_distances)


def solve_weights(centers: Matrix) -> Matrix:
    hidden = evaluate_basis(X, centers)
    gram = hidden.T @ hidden + DECAY * len(X) * np.eye(len(centers))
    weights: Matrix = cho_solve(cho_factor(gram, check_finite=False), hidden.T @ Y, check_finite=False)
    return weights


def fit_network() -> tuple[Matrix, Matrix]:
    centers = kmeans2(X, 150, minit="points", seed=1, check_finite=False)[0]
    return centers, solve_weights(centers)


def predict(centers: Matrix, weights: Matrix) -> Matrix:
    return np.concatenate([evaluate_basis(rows, centers) @ weights for rows in np.array_split(TEST_X, 200)])


def format_rmse(outputs: Matrix) -> str:
    return f"RMSE {np.sqrt(np.mean((outputs - TEST_Y) ** 2)):.2g}"


def main() -> None:
    centers, weights = fit_network()
    rmse_note = format_rmse(predict(centers, weights))
    print_result(
        "Fit peaks, 150 units",
        "SciPy",
        1e3 * measure_seconds(9, fit_network),
        "ms",
        f"width and decay given; {rmse_note}",
    )
    interpolator_seconds = measure_seconds(3, lambda: RBFInterpolator(X, Y))
    note = f"a unit for each row; {format_rmse(RBFInterpolator(X, Y)(TEST_X))}"
    print_result("Fit peaks, 150 units", "SciPy RBFInterpolator", 1e3 * interpolator_seconds, "ms", note)
    print_result(
        "Solve for the weights alone",
        "SciPy",
        1e3 * measure_seconds(9, lambda: solve_weights(centers)),
        "ms",
        rmse_note,
    )
    print_result("Predict, a row", "SciPy", 1e4 * measure_seconds(5, lambda: predict(centers, weights)), "ns")


if __name__ == "__main__":
    main()
