"""The synthetic data of problems.hpp, for the peers."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

FloatArray: TypeAlias = NDArray[np.float32]


def make_smooth_data(row_count: int, input_count: int) -> tuple[FloatArray, FloatArray]:
    x = np.random.default_rng(1).uniform(-1, 1, (row_count, input_count)).astype(np.float32)
    return x, np.sin(x.sum(axis=1, keepdims=True) / 2)


def sample_peaks(row_count: int, seed: int) -> tuple[FloatArray, FloatArray]:
    points = np.random.default_rng(seed).uniform(-3, 3, (row_count, 2)).astype(np.float32)
    x, y = points.T
    height = 3 * (1 - x) ** 2 * np.exp(-(x**2) - (y + 1) ** 2) - 10 * (x / 5 - x**3 - y**5) * np.exp(-(x**2) - y**2)
    return points, height - np.exp(-((x + 1) ** 2) - y**2) / 3
