"""Runs benchmark suites, for ganglion and its peers, and prints one Markdown table per suite.

A suite is a directory. Its programs, *_peer.py and *_peer.R scripts print tab-separated lines of
workload, implementation, value, unit and note; lower values are better. Its targets.tsv has lines of
workload, peer (or "fastest") and the minimum ratio of that peer's value to ganglion's. A suite runs on one core,
unless it contains a file named all_cores. A program named *_mpi runs as two ranks.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

BENCHMARK_DIRECTORY = Path(__file__).resolve().parent
GANGLION = "ganglion"
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "-n", "2"]


class Result(NamedTuple):
    workload: str
    implementation: str
    value: float
    unit: str
    note: str


def list_commands(suite: Path, program_directory: Path) -> list[list[str]]:
    commands = [[str(program_directory / f"{suite.name}_{source.stem}")] for source in sorted(suite.glob("*.cpp"))]
    commands = [[*MPIRUN, *command] if command[0].endswith("_mpi") else command for command in commands]
    commands += [[sys.executable, str(script)] for script in sorted(suite.glob("*_peer.py"))]
    return commands + [["Rscript", str(script)] for script in sorted(suite.glob("*_peer.R"))]


def run_benchmark(command: list[str], suite: Path) -> list[Result]:
    # These two variables can halve OpenBLAS's speed, which would bias the comparison toward ganglion.
    environment = {k: v for k, v in os.environ.items() if k not in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")}
    environment["PYTHONPATH"] = str(BENCHMARK_DIRECTORY)
    cores = os.sched_getaffinity(0)
    if not (suite / "all_cores").exists():
        environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
        cores = {max(cores)}
    print("running", Path(command[-1]).name, file=sys.stderr)
    output = subprocess.run(
        command,
        env=environment,
        check=True,
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    ).stdout
    rows = [line.split("\t") for line in output.splitlines()]
    return [Result(row[0], row[1], float(row[2]), row[3], "".join(row[4:])) for row in rows]


def read_targets(suite: Path) -> dict[str, tuple[str, float]]:
    path = suite / "targets.tsv"
    rows = [line.split("\t") for line in path.read_text().splitlines()] if path.exists() else []
    return {workload: (peer, float(ratio)) for workload, peer, ratio in rows}


def print_table(results: list[Result], targets: dict[str, tuple[str, float]]) -> None:
    print("| Workload | Implementation | Result | Ratio | Target | Note |\n|---|---|---|---|---|---|")
    for workload in dict.fromkeys(result.workload for result in results):
        rows = sorted(
            (r for r in results if r.workload == workload), key=lambda r: (r.implementation != GANGLION, r.value)
        )
        ganglion_value = rows[0].value if rows[0].implementation == GANGLION else 0
        peers = [row.implementation for row in rows if not row.implementation.startswith(GANGLION)]
        peer, min_ratio = targets.get(workload, ("", 0))
        if peer == "fastest" and peers:
            peer = peers[0]
        for row in rows:
            ratio = row.value / ganglion_value if ganglion_value and row.implementation != GANGLION else 0
            target_status = (
                f"{min_ratio:g}: {'met' if ratio >= min_ratio else 'MISSED'}" if row.implementation == peer else ""
            )
            cells = [workload if row is rows[0] else "", row.implementation, f"{row.value:.4g} {row.unit}"]
            print("|", " | ".join([*cells, f"{ratio:.2f}" if ratio else "", target_status, row.note]), "|")


def main() -> None:
    suites = sorted({source.parent.name for source in BENCHMARK_DIRECTORY.glob("*/*.cpp")})
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the directory of built benchmark programs")
    parser.add_argument("suites", nargs="*", default=suites, help=f"any of {', '.join(suites)}")
    arguments = parser.parse_args()
    for name in arguments.suites:
        suite = BENCHMARK_DIRECTORY / name
        results = [
            result for command in list_commands(suite, arguments.programs) for result in run_benchmark(command, suite)
        ]
        print(f"\n## {name}\n")
        print_table(results, read_targets(suite))


if __name__ == "__main__":
    main()
