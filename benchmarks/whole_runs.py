#!/usr/bin/env python3
"""Time whole runs of sinoflow, with the time of each method and the peak memory beside its plan."""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
MIB = 2**20
WIDE_SHAPE = ["--angles", "1801", "--rows", "64", "--columns", "2560"]

# HTTomo 3.2.1 with TomoPy 1.15, as recorded on 2 cores for a scan of that shape. They are not measured here.
RECORDED_HTTOMO_SECONDS = {"gridrec": 68.6, "stripes": 265.0}


@dataclass
class Measurement:
    seconds: float
    peak_bytes: int
    report: dict[str, Any]


def measure(program: Path, scan: Path, pipeline: Path, folder: Path, flags: list[str]) -> Measurement:
    """Run once, into an empty folder. GNU time gives the kernel's figure for the peak."""
    shutil.rmtree(folder / "run", ignore_errors=True)
    command = [program, "run", scan, pipeline, folder, "--output-folder-name", "run", *flags]
    start = time.perf_counter()
    subprocess.run(
        ["time", "-f", "%M", "-o", folder / "peak", *map(str, command)], check=True, stdout=subprocess.DEVNULL
    )
    seconds = time.perf_counter() - start
    report = json.loads((folder / "run" / "report.json").read_text())
    return Measurement(seconds, int((folder / "peak").read_text()) * 1024, report)


def show(name: str, budget: str, runs: list[Measurement], baseline: float | None) -> None:
    times = [run.seconds for run in runs]
    median = statistics.median_low(times)
    report = runs[times.index(median)].report
    speedup = f", {baseline / median:.1f} times HTTomo's recorded {baseline:g} s" if baseline else ""
    print(f"\n{name}, --max-memory {budget}: {median:.2f} s ({min(times):.2f} to {max(times):.2f}){speedup}")
    peak = max(run.peak_bytes for run in runs)
    print(f"  peak {peak / MIB:.0f} MiB, planned {report['planned_peak_bytes'] / MIB:.0f} MiB")
    for section in report["sections"]:
        print(
            f"  {section['seconds']:7.2f} s  by {section['pattern']},"
            f" beside {section['reading_seconds']:.2f} s of reading"
            f" and {section['writing_seconds']:.2f} s of writing;"
            f" {section['spilled_bytes'] / MIB:.0f} MiB spilled"
        )
        for method in section["methods"]:
            print(f"  {method['seconds']:7.2f} s    {method['method']}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pipelines", nargs="*", type=Path, default=sorted((HERE / "pipelines").glob("*.yaml")))
    add("--program", type=Path, default=HERE.parent / "build" / "sinoflow")
    add("--scan", type=Path, help="default: a phantom of 1801 x 64 x 2560")
    add("--max-memory", action="append", help="may be repeated; default: 16G, 1G and 512M")
    add("--threads", default="2")
    add("--repeats", type=int, default=5, help="after one run that is not counted")
    add("--folder", type=Path, default=HERE.parent / "build", help="on the disk to measure; needs 3 GiB")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(dir=options.folder) as temporary:
        folder = Path(temporary)
        scan = options.scan or folder / "phantom.nxs"
        if not options.scan:
            subprocess.run([options.program, "phantom", scan, *WIDE_SHAPE], check=True)
        for pipeline in options.pipelines:
            comparable = not options.scan and options.threads == "2"
            baseline = RECORDED_HTTOMO_SECONDS.get(pipeline.stem) if comparable else None
            for budget in options.max_memory or ["16G", "1G", "512M"]:
                flags = ["--max-memory", budget, "--threads", options.threads]
                runs = [
                    measure(options.program, scan, pipeline, folder, flags)
                    for _ in range(options.repeats + 1)
                ]
                show(pipeline.stem, budget, runs[1:], baseline)


if __name__ == "__main__":
    main()
