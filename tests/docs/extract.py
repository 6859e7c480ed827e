"""Turns the C++ blocks of the README and the docs into one program, so that the tests compile and run them.

A page's blocks are joined into one function. A block with its own main() is a function of its own.
"""

import re
import sys
from pathlib import Path


def main() -> None:
    output, pages = Path(sys.argv[1]), [Path(name) for name in sys.argv[2:]]
    includes = {"#include <ganglion/ganglion.hpp>", "#include <iostream>"}
    functions, calls = [], []
    for page in pages:
        text = page.read_text(encoding="utf-8")
        statements = ""
        for block in re.finditer(r"^```cpp\n(.*?)^```", text, re.M | re.S):
            include = re.compile(r"^#include.*", re.M)
            includes.update(include.findall(block[1]))
            line = text.count("\n", 0, block.start()) + 2
            code = f'#line {line} "{page.as_posix()}"\n{include.sub("", block[1])}'
            if "int main()" in code:
                calls.append(f"program_{len(calls)}();")
                functions.append(code.replace("int main()", f"void {calls[-1][:-1]}"))
            else:
                statements += code
        calls.append(f"page_{page.stem}();")
        functions.append(f"void {calls[-1][:-1]} {{\n{statements}}}")
    parts = [*sorted(includes), "namespace gn = ganglion;", *functions, "int main() {", *calls, "}\n"]
    output.write_text("\n".join(parts), encoding="utf-8")


main()
