"""Reads the files that read.cpp wrote into float32 matrices, with each reader that is installed."""

import importlib.util
import os
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from support.timing import measure_seconds, print_result

os.environ["POLARS_MAX_THREADS"] = "1"


def read_with_numpy(path: Path, separator: str, decimal: str) -> object:
    return np.loadtxt(path, np.float32, delimiter=separator, skiprows=1)


def read_with_pandas(path: Path, separator: str, decimal: str) -> object:
    import pandas as pd

    frame = pd.read_csv(path, sep=separator, decimal=decimal, dtype={"kind": "category"})
    return frame.drop(columns="kind", errors="ignore").to_numpy(np.float32)


def read_with_polars(path: Path, separator: str, decimal: str) -> object:
    import polars as pl

    frame = pl.read_csv(
        path, separator=separator, decimal_comma=decimal == ",", schema_overrides={"kind": pl.Categorical}
    )
    return frame.drop("kind", strict=False).cast(pl.Float32).to_numpy()


def read_with_pyarrow(path: Path, separator: str, decimal: str) -> object:
    from pyarrow import csv

    table = csv.read_csv(
        path,
        csv.ReadOptions(use_threads=False),
        csv.ParseOptions(delimiter=separator),
        csv.ConvertOptions(decimal_point=decimal, auto_dict_encode=True),
    )
    return np.array([table[name].to_numpy() for name in table.column_names if name != "kind"], np.float32)


def main() -> None:
    readers: dict[str, Callable[[Path, str, str], object]] = {
        "numpy": read_with_numpy,
        "pandas": read_with_pandas,
        "polars": read_with_polars,
        "pyarrow": read_with_pyarrow,
    }
    directory = Path(tempfile.gettempdir()) / "ganglion-tables"
    for path in sorted(directory.glob("*.csv")):
        delimiters = (";", ",") if "commas" in path.stem else (",", ".")
        for name, reader in readers.items():
            if importlib.util.find_spec(name) and (
                name != "numpy" or path.stem in ("decimals", "pixels", "full precision")
            ):
                seconds, byte_count = measure_seconds(3, partial(reader, path, *delimiters)), path.stat().st_size
                print_result(
                    f"Read 30 MB, {path.stem}",
                    name,
                    seconds / byte_count * 1e9,
                    "s/GB",
                    f"{byte_count / seconds / 1e6:.0f} MB/s",
                )
    shutil.rmtree(directory)


if __name__ == "__main__":
    main()
