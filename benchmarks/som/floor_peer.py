"""A lower bound for a SOM on BLAS: only the best-matching unit search, as a blocked sgemm and an arg-min."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from support.timing import load_fashion_mnist, measure_seconds, print_result

Matrix: TypeAlias = NDArray[np.float32]
random = np.random.default_rng(1)


def make_clusters(row_count: int, column_count: int) -> Matrix:
    centers = 4 * random.standard_normal((20, column_count))
    samples: Matrix = (
        centers[random.integers(20, size=row_count)] + random.standard_normal((row_count, column_count))
    ).astype(np.float32)
    return samples


def time_search(samples: Matrix, node_count: int, block_size: int, run_count: int) -> float:
    weights = samples[random.choice(len(samples), node_count)]
    scores = np.empty((block_size, node_count), np.float32)
    winners = np.empty(len(samples), np.intp)

    def find_winners() -> None:
        transposed = np.ascontiguousarray(-2 * weights.T)
        squared_norms = (weights * weights).sum(axis=1)
        for first in range(0, len(samples), block_size):
            rows = samples[first : first + block_size]
            out = scores[: len(rows)]
            np.matmul(rows, transposed, out=out)
            out += squared_norms
            out.argmin(axis=1, out=winners[first : first + block_size])

    return measure_seconds(run_count, find_winners)


def time_workload(data_name: str, samples: Matrix, grid_width: int, include_training: bool) -> None:
    node_count = grid_width * grid_width
    block_size = min((32, 128, 512, 2048), key=lambda size: time_search(samples[:8192], node_count, size, 3))
    search_seconds = time_search(samples, node_count, block_size, 5)
    note = f"blocks of {block_size} rows"
    if include_training:
        print_result(
            f"Batch map {grid_width}x{grid_width}, 10 epochs, {data_name}",
            "NumPy floor",
            10 * search_seconds,
            "s",
            f"ten searches only; {note}",
        )
    print_result(f"Winners, {grid_width}x{grid_width}, {data_name}", "NumPy floor", 1e3 * search_seconds, "ms", note)


time_workload("Fashion-MNIST", load_fashion_mnist("train")[0], 20, True)
time_workload("200,000 x 16 clusters", make_clusters(200_000, 16), 30, True)
time_workload("20,000 x 16 clusters", make_clusters(20_000, 16), 100, False)
time_workload("20,000 x 256 noise", random.random((20_000, 256), np.float32), 20, False)
time_workload("200,000 x 3 noise", random.random((200_000, 3), np.float32), 20, False)
