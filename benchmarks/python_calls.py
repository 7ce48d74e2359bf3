#!/usr/bin/env python3
"""Time the Python package: its import, a run beside the command, and methods on arrays beside TomoPy's.

Run it with a Python that can import sinoflow, and TomoPy too if that is to be timed. A method's own time
is the one in the report of a run of that step. The status is 1 if a target is missed.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
MOST_IMPORT_SECONDS, MOST_OVER_COMMAND, MOST_OVER_KERNEL = 0.2, 1.03, 1.1
SMALL, LARGE = (181, 9, 250), (901, 67, 1201)
THREADS = len(os.sched_getaffinity(0))
# By TomoPy's module, with the parameters that both take.
METHODS: list[tuple[str, str, dict[str, Any]]] = [
    ("prep.normalize", "normalize", {}),
    ("prep.normalize", "minus_log", {}),
    ("misc.corr", "remove_outlier", {"dif": 0.1}),
    ("misc.corr", "median_filter", {}),
    ("misc.corr", "median_filter3d", {}),
    ("prep.phase", "retrieve_phase", {}),
    ("prep.stripe", "remove_stripe_fw", {}),
    ("prep.stripe", "remove_stripe_based_sorting", {}),
    ("prep.stripe", "remove_all_stripe", {}),
    ("recon.rotation", "find_center_vo", {}),
    ("recon.algorithm", "recon", {"algorithm": "gridrec"}),
]
sinoflow: Any = import_module("sinoflow")


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    del result
    return seconds


def medians_of(works: list[Callable[[], float]], repeats: int) -> list[float]:
    """They take turns, after one round that does not count."""
    rounds = [[work() for work in works] for _ in range(1 + repeats)][1:]
    return [statistics.median(each) for each in zip(*rounds, strict=True)]


def time_import() -> bool:
    script = (
        "import numpy, time; start = time.perf_counter(); import sinoflow; print(time.perf_counter() - start)"
    )
    [seconds] = medians_of([lambda: float(subprocess.check_output([sys.executable, "-c", script]))], 5)
    print(f"import sinoflow: {seconds * 1e3:.0f} ms beyond NumPy's")
    return seconds < MOST_IMPORT_SECONDS


def time_run(program: Path, scan: Path, repeats: int) -> bool:
    out = scan.with_name("out")

    def afresh(work: Callable[[], object]) -> Callable[[], float]:
        def timed() -> float:
            shutil.rmtree(out, ignore_errors=True)
            return seconds_of(work)

        return timed

    by_command, by_python = medians_of(
        [
            afresh(
                lambda: subprocess.run(
                    [program, "run", scan, "standard", out], check=True, capture_output=True
                )
            ),
            afresh(lambda: sinoflow.run(scan, "standard", out)),
        ],
        repeats,
    )
    print(f"standard: {by_command:.3f} s by the command, {by_python:.3f} s by sinoflow.run")
    return by_python <= MOST_OVER_COMMAND * by_command


def time_method(module: str, name: str, values: dict[str, Any], scan: Any, out: Path, repeats: int) -> bool:  # noqa: ANN401
    data, flats, angles = scan
    ours = getattr(import_module(f"sinoflow.methods.tomopy.{module}"), name)
    references = {"flats": flats, "darks": 0 * flats} if name == "normalize" else {}
    step = {"method": ours, "parameters": values}

    def kernel() -> float:
        held = sinoflow.Scan(data, angles, **references)
        done = sinoflow.run(held, [step | {"save_result": False}], out, output_folder_name="kernel")
        return float(done.report["sections"][-1]["methods"][0]["seconds"])

    [own] = medians_of([kernel], repeats)
    [call] = medians_of(
        [lambda: seconds_of(lambda: ours(data, angles=angles, **references, **values))], repeats
    )
    theirs = None
    if find_spec("tomopy"):
        peer = getattr(import_module(f"tomopy.{module}"), name)
        more = [np.radians(angles)] if name == "recon" else list(references.values())
        # It changes its input in places.
        copy = data.copy()
        theirs = seconds_of(lambda: peer(copy, *more, **values, ncore=THREADS))
        if theirs < 1:
            [theirs] = medians_of(
                [lambda: seconds_of(lambda: peer(copy, *more, **values, ncore=THREADS))], repeats
            )
    beside = f"{theirs * 1e3:.2f} | {theirs / call:.1f}" if theirs else " | "
    print(f"| `{name}` | {call * 1e3:.2f} | {own * 1e3:.2f} | {call / own:.2f} | {beside} |", flush=True)
    return (call <= MOST_OVER_KERNEL * own or data.shape == SMALL) and call < (theirs or np.inf)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--program", type=Path, default=HERE.parent / "build/sinoflow")
    parser.add_argument("--only", default="", help="the methods whose names hold this")
    parser.add_argument(
        "--small", action="store_true", help="leave out the large scan, on which TomoPy is slow"
    )
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    have_held = [time_import()]
    with tempfile.TemporaryDirectory() as name:
        for angles, rows, columns in (SMALL,) if options.small else (SMALL, LARGE):
            path = Path(name, f"{angles}.nxs")
            sizes = f"--angles {angles} --rows {rows} --columns {columns}".split()
            subprocess.run([options.program, "phantom", path, *sizes], check=True, capture_output=True)
            print(f"\n{angles} x {rows} x {columns}")
            have_held.append(time_run(options.program, path, options.repeats))
            opened = sinoflow.open(path)
            counts = np.stack([opened.projection(index) for index in range(angles)]).astype(np.float32)
            data = counts / np.percentile(counts[0], 99).astype(np.float32)
            scan = data, data.max(axis=0, keepdims=True), opened.angles
            print("| Method | ms | Its own | Ratio | TomoPy | Times as fast |\n" + "| --- " * 6 + "|")
            for method in METHODS:
                if options.only in method[1]:
                    have_held.append(time_method(*method, scan, Path(name), options.repeats))
    return int(not all(have_held))


if __name__ == "__main__":
    sys.exit(main())
