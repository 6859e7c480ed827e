"""Timing, data and printing that all Python peers share."""

import gzip
import os
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


def measure_seconds(run_count: int, function: Callable[[], object]) -> float:
    """Call function run_count times, and return the median duration in seconds."""
    times = []
    for _ in range(run_count):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def format_peak_memory() -> str:
    """Format this process's peak resident set size, which includes the data."""
    return f"process {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB"


def print_result(workload: str, implementation: str, value: float, unit: str, note: str = "") -> None:
    print(workload, implementation, f"{value:.6g}", unit, note, sep="\t", flush=True)


def load_fashion_mnist(split: str) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Return the pixels, in [0, 1], and the labels of the split "train" or "t10k"."""
    directory = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist"))
    image_bytes = gzip.decompress((directory / f"{split}-images-idx3-ubyte.gz").read_bytes())
    label_bytes = gzip.decompress((directory / f"{split}-labels-idx1-ubyte.gz").read_bytes())
    pixels, labels = np.frombuffer(image_bytes, np.uint8, offset=16), np.frombuffer(label_bytes, np.uint8, offset=8)
    return pixels.reshape(-1, 784).astype(np.float32) / np.float32(255), labels.astype(np.int32)
