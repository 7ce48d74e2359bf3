#!/usr/bin/env python3
"""Check that some C++ files keep to the layout of docs/architecture.md.

scripts/check_layout.py FILE...     paths count from the current folder, which is the project's root

A top folder includes only from the layers below it, no folders include each other at any depth, each top
folder has its own namespace, and no type is defined twice.
"""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

# From the bottom.
LAYERS = [
    {"runtime"},
    {"kernels", "formats"},
    {"loaders", "methods", "stores"},
    {"engine"},
    {"cli"},
    {"python"},
]
PRODUCT = set().union(*LAYERS)

# What each folder may include besides itself.
MAY_INCLUDE: dict[str, set[str]] = {
    **{folder: set().union(*LAYERS[:height]) for height, layer in enumerate(LAYERS) for folder in layer},
    # A method knows nothing of files.
    "methods": {"runtime", "kernels"},
    "tests": PRODUCT,
    "benchmarks": PRODUCT | {"tests/support"},
}

# A library's headers, and the only places that may see them, be it through a header of ours.
LIBRARIES: dict[str, tuple[str, set[str]]] = {
    # Tests read and write files without our code.
    "HDF5": (r"hdf5|H5", {"formats/hdf5", "tests"}),
    "MPI": (r"mpi[.-]", {"runtime/distributed/mpi"}),
    "oneTBB": (r"(oneapi/)?tbb[./]", {"runtime/core/workers.cpp"}),
    "CLI11": (r"CLI/", {"cli/flags"}),
    "Python": (r"nanobind/|numpy/|Python\.h", {"python/bindings"}),
}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')
# clang-format puts these at the start of a line.
NAMESPACE = re.compile(r"namespace ?([\w: ]*) \{$")
TYPE = re.compile(
    r"(?:struct|class|enum class|enum|union) (?:alignas\(\w+\) )?(\w+)(?: final)?(?: :[^;{]*)?(?: \{.*)?$"
)


def lies_in(path: str, places: set[str]) -> bool:
    return any(Path(path).is_relative_to(place) for place in places)


@cache
def includes_of(file: str) -> list[tuple[int, str]]:
    """The line and the header of each include. Our own headers are named from the root."""
    found = []
    for number, line in enumerate(Path(file).read_text(encoding="utf-8").splitlines(), 1):
        if match := INCLUDE.match(line):
            beside = Path(file).parent / match[2]
            is_relative = match[1] == '"' and beside.is_file()
            found.append((number, os.path.normpath(beside if is_relative else match[2])))
    return found


@cache
def all_seen_through(header: str) -> set[str]:
    seen, waiting = {header}, [header]
    while waiting:
        if Path(file := waiting.pop()).is_file():
            new = {name for _, name in includes_of(file)} - seen
            seen |= new
            waiting += new
    return seen


def faults_in(file: str) -> Iterator[str]:
    folder = Path(file).parts[0]
    if folder not in MAY_INCLUDE:
        yield f"{file}: say in {Path(__file__).name} what {folder}/ may include"
        return
    if "fmt::join" in Path(file).read_text(encoding="utf-8") and "fmt/ranges.h" not in all_seen_through(file):
        yield f"{file}: from fmt 11 on, fmt::join needs <fmt/ranges.h>"
    allowed = MAY_INCLUDE[folder] | {folder}
    for number, header in includes_of(file):
        if lies_in(header, set(MAY_INCLUDE)) and not lies_in(header, allowed):
            yield f"{file}:{number}: includes {header}, but may include only {', '.join(sorted(allowed))}"
        for library, (pattern, places) in LIBRARIES.items():
            is_seen = any(re.match(pattern, name) for name in all_seen_through(header))
            if is_seen and not lies_in(file, places):
                home = ", ".join(sorted(places))
                yield f"{file}:{number}: {header} brings in {library}, which stays in {home}"


def cycles_among(files: list[str]) -> Iterator[str]:
    """A folder's own files count as one more of its subfolders."""
    examples: dict[str, dict[str, str]] = defaultdict(dict)
    for file in files:
        for number, header in includes_of(file):
            ours, theirs = Path(file).parent.parts, Path(header).parent.parts
            if ours != theirs and ours[0] in PRODUCT and theirs[:1] == ours[:1]:
                depth = len(os.path.commonprefix([ours, theirs])) + 1
                examples["/".join(ours[:depth])].setdefault("/".join(theirs[:depth]), f"{file}:{number}")
    try:
        TopologicalSorter(examples).prepare()
    except CycleError as error:
        steps = (f"{examples[a][b]} includes {b}/" for a, b in pairwise(reversed(error.args[1])))
        yield "folders include each other: " + ", and ".join(steps)


def names_at_fault(files: list[str]) -> Iterator[str]:
    """Two types of one name are undefined behaviour that no compiler sees, if they are in different units."""
    defined: dict[str, str] = {}
    for file in files:
        folder = Path(file).parts[0]
        inside: list[str] = []
        for number, line in enumerate(Path(file).read_text(encoding="utf-8").splitlines(), 1):
            if match := NAMESPACE.match(line):
                inside.append(match[1].replace("::inline ", "::"))
                is_own = (inside[-1] + "::").startswith(f"sinoflow::{folder}::")
                if folder in PRODUCT and len(inside) == 1 and match[1] and not is_own:
                    yield f"{file}:{number}: its namespace is not sinoflow::{folder}"
            elif line.startswith("}  // namespace"):
                del inside[-1:]
            elif folder in PRODUCT and all(inside) and (match := TYPE.match(line)):
                name = "::".join([*inside, match[1]])
                if defined.setdefault(name, file) != file:
                    yield f"{file}:{number}: {name} is defined in {defined[name]} too"


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    files = sys.argv[1:]
    faults = [
        *(fault for file in files for fault in faults_in(file)),
        *cycles_among(files),
        *names_at_fault(files),
    ]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
