"""The static checks: format, layering, each header alone, every supported compiler, clang-tidy, and the scripts.

`./run lint` calls it. Arguments select the checks whose names contain one of them.
"""

import functools
import itertools
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

WORK_DIRECTORY = Path("build/lint-units")
WARNINGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Wshadow", "-Werror"]
# A directory may include only from those before it.
MODELS = ["neuron", "perceptron", "mlp", "som", "cmac", "hopfield", "rbf"]
LAYERS = ["core", "kernel", "data", "neighbors", "optim", "train", *(f"models/{name}" for name in MODELS), "io"]
LIBRARIES = {
    "Eigen 3.4": ["-isystem/usr/include/eigen3"],
    "Eigen 5": ["-isystembuild/latest/include/eigen3", "-isystembuild/latest/include"],
}
# Headers that are slow to compile. One that includes any of them is checked on the first such, precompiled.
PRECOMPILED_HEADERS = [f"include/ganglion/io/table_model/{name}.hpp" for name in ("table_model", "detail/encoding")]

Check = tuple[str, list[str]]


def list_files(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    return [name for name in subprocess.check_output(command, text=True).splitlines() if Path(name).exists()]


def get_include_flags() -> list[str]:
    mpi_directories = subprocess.check_output(["mpicxx", "--showme:incdirs"], text=True).split()
    system_flags = [f"-isystem{directory}" for directory in mpi_directories]
    return [*system_flags, f"-I{Path('include').resolve()}", f"-I{Path.cwd()}", "-DOMPI_SKIP_MPICXX"]


def find_layering_errors() -> list[str]:
    errors = []
    for index, layer in enumerate(LAYERS):
        for name in list_files(f"include/ganglion/{layer}/*"):
            for included in re.findall(r'#include "ganglion/((?:models/)?\w+)', Path(name).read_text()):
                directory = f"models/{included}" if included in MODELS else included  # For an entry header.
                if directory not in LAYERS[: index + 1]:
                    errors.append(f"{name} includes from {included}, which is not an earlier directory")
    return errors


@functools.cache
def find_includes(header: str) -> set[str]:
    """The library's headers that `header` includes, directly or not."""
    direct = {f"include/{name}" for name in re.findall(r'#include "(ganglion/.*\.hpp)"', Path(header).read_text())}
    return direct.union(*map(find_includes, direct))


def precompile_header(compiler: list[str], name: str, source: str) -> list[str]:
    """Returns the compiler's command with the header `source` precompiled."""
    header, precompiled = WORK_DIRECTORY / f"{name}.hpp", str(WORK_DIRECTORY / f"{name}.pch")
    header.write_text(source)
    subprocess.run([*compiler, "-fpch-instantiate-templates", str(header), "-o", precompiled], check=True)
    return [*compiler, "-include-pch", precompiled]


def make_header_checks(flags: list[str]) -> list[Check]:
    """Compiles each header alone, and links all of them from two source files."""
    compiler = ["clang++-22", "-std=c++23", *WARNINGS, *flags, *LIBRARIES["Eigen 3.4"]]
    headers = list_files("include/*.hpp")
    compilers = {
        name: precompile_header(compiler, Path(name).stem, f'#include "{name}"\n') for name in PRECOMPILED_HEADERS
    }
    # Otherwise only Eigen and the intrinsics are precompiled, to save parsing them for each header.
    prelude = "#include <Eigen/Core>\n#ifdef __x86_64__\n#include <immintrin.h>\n#endif\n"
    compiler = precompile_header(compiler, "prelude", prelude)
    first, second = WORK_DIRECTORY / "first.cpp", WORK_DIRECTORY / "second.cpp"
    second.write_text("".join(f'#include "{header}"\n' for header in headers))
    first.write_text(second.read_text() + "int main() {}\n")
    checks = [("linking", [*compiler, str(first), str(second), "-lutf8proc", "-o", str(WORK_DIRECTORY / "linked")])]
    for index, header in enumerate(headers):
        source = WORK_DIRECTORY / f"alone_{index}.cpp"
        source.write_text(f'#include "{header}"\n')
        command = next((compilers[name] for name in PRECOMPILED_HEADERS if name in find_includes(header)), compiler)
        checks.append((header, [*command, "-fsyntax-only", str(source)]))
    return checks


def make_compiler_checks(flags: list[str]) -> list[Check]:
    """Every header, with the models instantiated, under each compiler, standard and Eigen; and two for a Cortex-M."""
    source = WORK_DIRECTORY / "instantiated.cpp"
    headers = ["include/ganglion/compiled/float.cpp", *list_files("include/*.hpp")]
    source.write_text("".join(f'#include "{header}"\n' for header in headers))
    checks = []
    for compiler, standard, library in itertools.product(["g++", "clang++-22"], [23, 26], LIBRARIES):
        command = [compiler, f"-std=c++{standard}", "-fsyntax-only", *WARNINGS, *flags, *LIBRARIES[library]]
        checks.append((f"{compiler} as C++{standard} with {library}", [*command, str(source)]))
    source = WORK_DIRECTORY / "cortex.cpp"
    source.write_text(
        "#define GANGLION_COMPILED_SCALAR float\n#include <ganglion/cmac.hpp>\n#include <ganglion/mlp.hpp>\n"
    )
    cortex = ["arm-none-eabi-g++", "-std=c++23", "-mcpu=cortex-m4", "-mthumb", "-fno-exceptions", "-fno-rtti"]
    return [*checks, ("Cortex-M4", [*cortex, "-fsyntax-only", "-Iinclude", *LIBRARIES["Eigen 3.4"], str(source)])]


def make_tidy_check(directory: str, flags: list[str]) -> Check:
    """clang-tidy spends its time in Eigen's templates, so a directory's sources share one unit, in namespaces."""
    sources = [name for name in list_files(f"{directory}/*.cpp") if not name.startswith("tests/support/")]
    headers = [name for name in list_files(f"{directory}/*.hpp") if "/portability/" not in name]
    shared_include = re.compile(r'^#include (<.*>|"(?:ganglion|examples)/.*")', re.M)
    includes = {name for source in sources for name in shared_include.findall(Path(source).read_text())}
    lines = [f"#include {name}" for name in sorted(includes)] + [f'#include "{name}"' for name in headers]
    for name in sources:
        namespace = re.sub(r"\W", "_", str(Path(name).parent) if name.endswith("_test.cpp") else name)
        lines += [f"#define LLVMFuzzerTestOneInput {namespace}_input"]
        lines += [f"namespace in_{namespace} {{  // NOLINT(modernize-concat-nested-namespaces)"]
        lines += [f'#include "{name}"', "}", "#undef LLVMFuzzerTestOneInput"]
    unit = WORK_DIRECTORY / f"{directory}.cpp"
    unit.write_text("\n".join([*lines, ""]))
    paths = ['-DEXPORT_FIXTURES=""', '-DVERSION_1_FILES=""', '-DSAMPLE_TABLE=""', f"-I{Path(directory).resolve()}"]
    arguments = ["-std=c++23", "-w", *flags, *LIBRARIES["Eigen 3.4"], *paths]
    return f"clang-tidy on {directory}", ["clang-tidy-22", "--quiet", str(unit), "--", *arguments]


def run_check(check: Check) -> bool:
    name, command = check
    start = time.monotonic()
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode != 0:
        print(f"FAILED: {name}\n{result.stdout}{result.stderr}", flush=True)
    if time.monotonic() - start > 10:
        print(f"{name}: {time.monotonic() - start:.0f} s", flush=True)
    return result.returncode == 0


def main() -> int:
    WORK_DIRECTORY.mkdir(parents=True, exist_ok=True)
    flags = get_include_flags()
    shebang = rb"#!.*bash|(#.*\n)+# shellcheck"
    scripts = [name for name in list_files() if re.match(shebang, Path(name).read_bytes()[:400])]
    typed_files = [name for name in list_files("*.py") if not name.startswith(("tests/", "."))]
    mypy = ["env", "MYPYPATH=benchmarks", "mypy", "--strict", "--ignore-missing-imports", "--explicit-package-bases"]
    support = [*list_files("tests/support/*.cpp"), "--", "-std=c++23", f"-I{Path('tests').resolve()}"]
    checks = [
        *(make_tidy_check(directory, flags) for directory in ("tests", "examples", "benchmarks")),
        ("clang-tidy on the tests' support", ["clang-tidy-22", "--quiet", *support]),
        *make_compiler_checks(flags),
        *make_header_checks(flags),
        ("clang-format", ["clang-format-22", "--dry-run", "--Werror", *list_files("*.hpp", "*.cpp", "*.inl")]),
        ("ruff", ["ruff", "check", *list_files("*.py")]),
        ("mypy", [*mypy, *typed_files]),
        ("mypy on this script", [*mypy[:-1], __file__]),
        ("shellcheck", ["shellcheck", "-x", *scripts]),
    ]
    checks = [check for check in checks if any(word in check[0] for word in sys.argv[1:] or [""])]
    errors = find_layering_errors()
    print(*errors, sep="\n", end="\n" if errors else "")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        failure_count = len(errors) + sum(not has_passed for has_passed in pool.map(run_check, checks))
    print(f"lint: {len(checks)} checks, {failure_count} failed")
    return 1 if failure_count else 0


sys.exit(main())
