#!/usr/bin/env python3
"""Check that the includes of some C++ files run with the layout of docs/architecture.md.

scripts/check_includes.py FILE...     paths count from the current folder, which is the project's root
"""

import os
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

PRODUCT = {"runtime", "methods", "formats", "loaders", "stores", "cli"}

# What each folder may include besides itself.
MAY_INCLUDE: dict[str, set[str]] = {
    "runtime": set(),
    "methods": {"runtime"},
    "formats": {"runtime"},
    "loaders": {"runtime", "formats"},
    "stores": {"runtime", "formats"},
    "cli": PRODUCT,
    "tests": PRODUCT,
    "benchmarks": PRODUCT | {"tests/support"},
}

# A library's headers, and the only places that may see them, be it through a header of ours.
LIBRARIES: dict[str, tuple[str, set[str]]] = {
    # Tests read and write files without our code.
    "HDF5": (r"hdf5|H5", {"formats/hdf5", "tests"}),
    "MPI": (r"mpi[.-]", {"runtime/mpi"}),
    "oneTBB": (r"(oneapi/)?tbb[./]", {"runtime/core/workers.cpp"}),
    "CLI11": (r"CLI/", {"cli/flags"}),
}

INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)')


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


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    faults = [fault for file in sys.argv[1:] for fault in faults_in(file)]
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
