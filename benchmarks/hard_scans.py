#!/usr/bin/env python3
"""Run a built-in pipeline on random hard scans, and count the right, the refused and the wrong volumes.

A volume is right if it is nearly as close to the analytic sample as that of the scan's twin: the same
sample, views and noise without the faults, through `fast` with the true axis. The status is 1 if a volume is
wrong, or too few are right.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np
from harness.hard_scan import Floats, HardScan, random_scan

HERE = Path(__file__).resolve().parent
LEAST_SHARE_RIGHT = 0.95
# A volume's error may be this many times its twin's, and this much more.
FACTOR, MARGIN = 1.5, 0.05


@dataclass
class Outcome:
    scan: HardScan
    verdict: str
    detail: str


def reconstruct(program: Path, scan: HardScan, words: list[str], folder: Path) -> Floats | str:
    """The volume, or else why it was refused."""
    folder.mkdir(parents=True, exist_ok=True)
    scan.write(folder / "scan.h5")
    command = [str(program), "run", "scan.h5", *words, ".", "--output-folder-name", "out", "--threads", "1"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode == 1:
        return str(done.stderr.partition("error: ")[2].splitlines()[0])
    done.check_returncode()
    with h5py.File(folder / "out/volume-sinoflow-reconstruct.h5") as file:
        return np.asarray(file["data"], float)


def error_of(volume: Floats, scan: HardScan) -> float:
    """Over the part that all views see, relative to the sample. A wider sample has no true level."""
    side, last = len(volume), scan.columns - 1
    lean = abs(np.tan(np.radians(scan.tilt)))
    reach = (max if "offset" in scan.traits else min)(scan.axis, last - scan.axis) - lean * scan.rows / 2
    places = np.arange(side) - side // 2
    inside = np.hypot(places, places[:, None]) < 0.9 * min(reach, side / 2)
    # A tilt takes the corners of the first and last slices out of view.
    lost = int(np.ceil(lean * reach))
    rows = [row for row in scan.sample_rows if lost <= row < scan.rows - lost] or [scan.rows // 2]
    rows = rows[:: max(1, len(rows) // 6)]
    truth = np.array([scan.cut(row, side)[inside] for row in rows])
    difference = np.array([volume[:, row][inside] for row in rows]) - truth
    if "wide" in scan.traits:
        difference -= difference.mean(axis=1, keepdims=True)
    return float(np.linalg.norm(difference) / np.linalg.norm(truth))


def judge(seed: int, program: Path, pipeline: str, keep: Path | None) -> Outcome:
    scan = random_scan(seed)
    with tempfile.TemporaryDirectory() as temporary:
        folder = keep / str(seed) if keep else Path(temporary)
        volume = reconstruct(program, scan, [pipeline], folder / "hard")
        if isinstance(volume, str):
            return Outcome(scan, "refused", volume)
        if "empty" in scan.traits:
            return Outcome(scan, "wrong", "there is no sample")
        given = [
            f"--set=reconstruct.{each}" for each in (f"center={scan.axis}", "tilt=0", f"size={len(volume)}")
        ]
        twin = reconstruct(
            program, scan.twin(), ["fast", *given, "--set=centering.check_angles=false"], folder / "twin"
        )
    if isinstance(twin, str):
        raise SystemExit(f"error: the twin of scan {seed} was refused: {twin}")
    error, least = error_of(volume, scan), error_of(twin, scan)
    verdict = "right" if error <= FACTOR * least + MARGIN else "wrong"
    return Outcome(scan, verdict, f"its error is {error:.3f}, and its twin's {least:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=HERE.parent / "build/sinoflow")
    parser.add_argument("--pipeline", default="standard")
    parser.add_argument("--count", type=int, default=500)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--keep", type=Path, help="a folder for the scans and their run folders")
    options = parser.parse_args()
    run = partial(judge, program=options.program.resolve(), pipeline=options.pipeline, keep=options.keep)
    counts: Counter[tuple[bool, str]] = Counter()
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for outcome in pool.map(run, range(options.first, options.first + options.count)):
            scan = outcome.scan
            counts[scan.has_findable_axis, outcome.verdict] += 1
            if outcome.verdict == "wrong" or (outcome.verdict == "refused" and scan.has_findable_axis):
                print(
                    f"{scan.seed} ({', '.join(scan.traits)}) is {outcome.verdict}: {outcome.detail}",
                    flush=True,
                )
    verdicts = ("right", "refused", "wrong")
    for is_findable, title in (True, "With a findable axis"), (False, "Without, or with wrong angles"):
        print(f"{title}: {', '.join(f'{counts[is_findable, verdict]} {verdict}' for verdict in verdicts)}")
    findable = sum(counts[True, verdict] for verdict in verdicts)
    if (
        counts[True, "wrong"] + counts[False, "wrong"] > 0
        or counts[True, "right"] < LEAST_SHARE_RIGHT * findable
    ):
        sys.exit(1)


if __name__ == "__main__":
    main()
