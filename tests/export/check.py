"""Checks the exports against other tools, and the import against their exports.

The C part needs only a C compiler. It also uses Clang, arm-none-eabi-gcc, avr-gcc and simavr where they are installed.
With --onnx it needs onnx, onnxruntime, onnxscript, skl2onnx and torch.
"""

import argparse
import csv
import ctypes
import math
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

Rows = Sequence[Sequence[float]]

STRICT_FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wdouble-promotion", "-Werror"]
CORTEX_FLAGS = [["-mcpu=cortex-m0"], ["-mcpu=cortex-m4", "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]]
AVR_DEVICE = "atmega1284p"
AVR_ROW_COUNT = 12
TOLERANCES = {"float": 2e-5, "double": 1e-12}
IMPORT_TOLERANCE = 3e-6
SPECIAL_CHARACTERS = '<b>&"*/=1+1??/\\\n$@T\u00e4'

# Prints the bits of each output in hexadecimal, and then the status, on one line for each input row.
AVR_HARNESS = """
#include <avr/io.h>
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#include <string.h>
#include "avr_models.c"

static void write_character(char c) { while (!(UCSR0A & 1 << UDRE0)) {} UDR0 = c; }
static void write_float(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  for (int shift = 28; shift >= 0; shift -= 4) write_character("0123456789abcdef"[bits >> shift & 15]);
}
static void run_model(int (*evaluate)(const float *, float *), const float *rows, int row_count, int input_count,
                      int output_count) {
  for (int row = 0; row < row_count; ++row) {
    float x[input_count], y[output_count];
    memcpy_P(x, rows + row * input_count, sizeof x);
    const int status = evaluate(x, y);
    write_character('=');
    for (int j = 0; j < output_count && status == 0; ++j) write_float(y[j]);
    write_float(status);
    write_character('\\n');
  }
}
int main(void) {
  UCSR0B = 1 << TXEN0;
  CALLS
  sleep_mode(); /* With interrupts disabled, this ends the simulation. */
}
"""


def require(condition: bool, message: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {message}")


def parse_columns(text: str, prefix: str) -> list[list[float]]:
    rows = csv.DictReader(text.splitlines())
    return [[float(value) for name, value in row.items() if name.startswith(prefix)] for row in rows]


def read_columns(model_path: Path, prefix: str) -> list[list[float]]:
    return parse_columns(model_path.with_suffix(".csv").read_text(), prefix)


def get_scalar_type(model_path: Path) -> str:
    return model_path.stem.split("_")[0]


def compare_rows(name: str, actual: Rows, expected: Rows, tolerance: float) -> float:
    """Returns the maximum error, relative to each row's largest magnitude or 1. Fails above `tolerance`."""
    errors = [
        abs(a - b) / max(1.0, *map(abs, expected_row))
        for actual_row, expected_row in zip(actual, expected, strict=True)
        for a, b in zip(actual_row, expected_row, strict=True)
    ]
    for error in errors:
        require(error <= tolerance, f"{name}: expected an error of at most {tolerance}, got {error:.2g}")
    return max(errors)


def print_summary(subject: str, errors: list[float]) -> None:
    print(f"{subject}: {len(errors)} models, maximum error {max(errors):.2g}")


def write_unit(path: Path, sources: list[Path]) -> Path:
    """Writes one translation unit that includes all `sources`, so that the compiler starts once."""
    path.write_text("".join(f'#include "{source.name}"\n' for source in sources))
    return path


def check_c_model(library: ctypes.CDLL, source: Path) -> float:
    scalar = ctypes.c_float if get_scalar_type(source) == "float" else ctypes.c_double
    evaluate, classify = library[f"{source.stem}_evaluate"], getattr(library, f"{source.stem}_classify", None)
    expected, actual = read_columns(source, "y"), []
    for index, (row, labels) in enumerate(zip(read_columns(source, "x"), read_columns(source, "label"), strict=True)):
        x, y = (scalar * len(row))(*row), (scalar * len(expected[0]))()
        require(evaluate(x, y) == 0, f"{source.name}: row {index} is refused")
        require(labels == ([classify(x)] if classify else []), f"{source.name}: expected {labels} in row {index}")
        actual.append(list(y))
        x[index % len(row)] = (math.nan, math.inf, -math.inf)[index // len(row) % 3]
        require(evaluate(x, y) == -1 and list(y) == actual[-1], f"{source.name}: {list(x)} is accepted")
        require(not classify or classify(x) == -1, f"{source.name}: {list(x)} is classified")
    if hasattr(library, f"{source.stem}_input_names"):
        name = ctypes.c_char_p.in_dll(library, f"{source.stem}_input_names").value
        require(name == SPECIAL_CHARACTERS.encode(), f"{source.name}: the first input name became {name!r}")
    return compare_rows(source.name, actual, expected, TOLERANCES[get_scalar_type(source)])


def check_host(unit: Path, sources: list[Path], command: list[str], library_path: Path) -> None:
    subprocess.run([*command, *STRICT_FLAGS, "-shared", "-fPIC", unit, "-o", library_path, "-lm"], check=True)
    library = ctypes.CDLL(str(library_path))
    for scalar_type in TOLERANCES:
        errors = [check_c_model(library, source) for source in sources if get_scalar_type(source) == scalar_type]
        print_summary(f"{' '.join(command)}, {scalar_type}", errors)


def check_cortex(unit: Path) -> None:
    for flags in CORTEX_FLAGS:
        command = ["arm-none-eabi-gcc", *STRICT_FLAGS, "-mthumb", *flags, "-c", unit.name]
        subprocess.run(command, cwd=unit.parent, check=True)
    print("Cortex-M0 and Cortex-M4: all models compile")


def check_avr(directory: Path, sources: list[Path]) -> None:
    compiler = ["avr-gcc", f"-mmcu={AVR_DEVICE}", "-Os"]
    supported = [source for source in sources if get_scalar_type(source) == "float" and "cmac" not in source.stem]
    unsupported = [source for source in sources if source not in supported]
    unit = write_unit(directory / "avr_unsupported.c", unsupported)
    messages = subprocess.run([*compiler, "-fsyntax-only", unit], capture_output=True, text=True).stderr
    for source in unsupported:
        pattern = rf"{source.name}:\d+:\d+: error: .*double has fewer than 64 bits"
        require(bool(re.search(pattern, messages)), f"{source.name}: expected an error about double on AVR")
    unit = write_unit(directory / "avr_models.c", supported)
    subprocess.run([*compiler, *STRICT_FLAGS, "-fsyntax-only", unit], check=True)

    calls = []
    for source in supported:
        rows = read_columns(source, "x")[:AVR_ROW_COUNT]
        values = ", ".join([*(repr(value) for row in rows for value in row), *["NAN"] * len(rows[0])])
        calls.append(
            f"static const float {source.stem}_rows[] PROGMEM = {{{values}}};\n"
            f"run_model({source.stem}_evaluate, {source.stem}_rows, {len(rows) + 1}, {source.stem}_INPUTS, "
            f"{source.stem}_OUTPUTS);\n"
        )
    (directory / "harness.c").write_text(AVR_HARNESS.replace("CALLS", "".join(calls)))
    subprocess.run([*compiler, "-std=gnu99", "harness.c", "-o", "harness.elf", "-lm"], cwd=directory, check=True)
    print(f"AVR: {len(supported)} models link, and {len(unsupported)} are refused at compile time")
    if shutil.which("simavr"):
        check_avr_outputs(directory / "harness.elf", supported)


def check_avr_outputs(program: Path, sources: list[Path]) -> None:
    command = ["simavr", "-m", AVR_DEVICE, "-f", "16000000", str(program)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=True)
    lines = re.findall(r"=([0-9a-f]{8,})", result.stdout + result.stderr)
    rows = iter([value for (value,) in struct.iter_unpack(">f", bytes.fromhex(line))] for line in lines)
    errors = []
    for source in sources:
        # Each row ends with the status, and the last input row is NaN.
        expected = [[*row, 0.0] for row in read_columns(source, "y")[:AVR_ROW_COUNT]] + [[-1.0]]
        errors.append(
            compare_rows(f"AVR, {source.name}", [next(rows) for _ in expected], expected, TOLERANCES["float"])
        )
    print_summary("simavr", errors)


def check_c(directory: Path, compiler: str) -> None:
    sources = sorted(directory.glob("*.c"))
    unit = write_unit(directory / "models.c", sources)
    commands = [[compiler, "-O2"], [compiler, "-O3", "-ffast-math"]]
    if clang := shutil.which("clang-22") or shutil.which("clang"):
        commands.append([clang, "-O3", "-ffast-math"])
    for index, command in enumerate(commands):
        check_host(unit, sources, command, directory / f"models_{index}.so")
    if shutil.which("arm-none-eabi-gcc"):
        check_cortex(unit)
    else:
        print("Cortex-M: skipped, since arm-none-eabi-gcc is missing")
    if shutil.which("avr-gcc"):
        check_avr(directory, sources)
    else:
        print("AVR: skipped, since avr-gcc is missing")


def check_onnx_export(path: Path) -> float:
    import numpy as np
    import onnx
    import onnxruntime
    from onnx.reference import ReferenceEvaluator

    onnx.checker.check_model(path, full_check=True)
    scalar_type = get_scalar_type(path)
    inputs = np.array(read_columns(path, "x"), np.float32 if scalar_type == "float" else np.float64)
    # onnxruntime has no Erf kernel for double, and the reference implementation rounds Erf to float.
    has_kernels = path.stem != "double_gelu"
    session = onnxruntime.InferenceSession(path) if has_kernels else ReferenceEvaluator(str(path))
    [outputs] = session.run(["output"], {"input": inputs})
    tolerance = TOLERANCES[scalar_type if has_kernels else "float"]
    return compare_rows(path.name, outputs.tolist(), read_columns(path, "y"), tolerance)


def check_onnx_import(exchange: Path, path: Path) -> float:
    result = subprocess.run([exchange, "read", path, path.with_suffix(".csv")], capture_output=True, text=True)
    require(result.returncode == 0, result.stderr)
    return compare_rows(path.name, parse_columns(result.stdout, "y"), read_columns(path, "y"), IMPORT_TOLERANCE)


def check_onnx(directory: Path, exchange: Path) -> None:
    from exports import export_all

    for scalar_type in TOLERANCES:
        paths = directory.glob(f"{scalar_type}*.onnx")
        print_summary(f"ONNX export, {scalar_type}", [check_onnx_export(path) for path in paths])
    export_all(directory)
    for producer in ("torch", "sklearn", "graph"):
        paths = directory.glob(f"{producer}*.onnx")
        print_summary(f"ONNX import, {producer}", [check_onnx_import(exchange, path) for path in paths])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("exchange", type=Path, help="the program built from exchange.cpp")
    parser.add_argument("--cc", default="cc", help="the C compiler")
    parser.add_argument("--onnx", action="store_true", help="also check the ONNX export and import")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        subprocess.run([arguments.exchange, "write", directory], check=True)
        check_c(directory, arguments.cc)
        if arguments.onnx:
            check_onnx(directory, arguments.exchange)


if __name__ == "__main__":
    main()
