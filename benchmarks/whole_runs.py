#!/usr/bin/env python3
"""Time whole runs of sinoflow beside a peer and beside the machine's floors, and check their volumes."""

import argparse
import subprocess
import sys
import tempfile
from itertools import chain, product
from pathlib import Path

from harness import tables
from harness.machine import Rates, measure_rates
from harness.memory_plot import memory_plot
from harness.phantom import Phantom
from harness.runs import Job, OwnRun, Run, Setting, projections_of
from harness.stages import stages_of
from harness.work import Volume

HERE = Path(__file__).resolve().parent
MOST_DISK_TEST_BYTES = 2**30

# Seconds and MiB of HTTomo 3.2.1 with TomoPy 1.15, for a cached scan of this shape, on 2 cores of a Zen 5.
RECORDED_HTTOMO = {"gridrec": (68.6, 4910), "stripes": (265.0, 5522)}
RECORDED_SCAN = Volume(angles=1801, rows=64, columns=2560, value_bytes=2)
RECORDED_THREADS = 2


def positive(word: str) -> int:
    if int(word) < 1:
        raise ValueError(word)
    return int(word)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "pipelines",
        nargs="*",
        type=Path,
        default=[HERE / "pipelines" / f"{name}.yaml" for name in RECORDED_HTTOMO],
    )
    add("--program", type=Path, default=HERE.parent / "build" / "sinoflow", help="beside machine_benchmarks")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--scan", type=Path, help="an NXtomo file; default: a phantom")
    source.add_argument(
        "--shape",
        nargs=3,
        default=["1801", "64", "2560"],
        metavar=("ANGLES", "ROWS", "COLUMNS"),
        help="of the phantom",
    )
    add("--max-memory", action="append", help="may be repeated; default: 16G and 1G")
    add("--threads", action="append", type=positive, help="may be repeated, to compare stages; default: 2")
    add("--repeats", type=positive, default=5)
    add("--no-warm-up", action="store_true", help="leave out the first run, which is not counted")
    add("--peer", metavar="COMMAND", help="another program's command line, with {scan}, {pipeline} and {out}")
    add("--peer-repeats", type=positive, help="default: as --repeats")
    add("--cold", action="store_true", help="take the scan out of the page cache before each run")
    add("--no-check", action="store_true", help="for a real scan, or a pipeline that distorts the phantom")
    add("--plot", type=Path, metavar="FILE.svg", help="draw memory against time, for the median run")
    add("--folder", type=Path, default=HERE.parent / "build", help="on the disk to measure")
    options = parser.parse_args()
    options.max_memory = options.max_memory or ["16G", "1G"]
    options.threads = sorted(set(options.threads or [RECORDED_THREADS]))
    for path in [
        options.program,
        options.folder,
        *options.pipelines,
        *filter(None, [options.scan, options.plot and options.plot.parent]),
    ]:
        if not path.exists():
            parser.error(f"there is no {path}")
    if options.plot and len(options.pipelines) * len(options.max_memory) * len(options.threads) > 1:
        parser.error("--plot needs one pipeline, one --max-memory and one --threads")
    if options.peer_repeats and not options.peer:
        parser.error("--peer-repeats needs --peer")
    if options.peer and not ("{scan}" in options.peer and "{out}" in options.peer):
        parser.error("--peer needs {scan} and {out} in its command line")
    options.program = options.program.absolute()
    options.peer_repeats = (options.peer_repeats or options.repeats) if options.peer else 0
    return options


def run_in_turn(job: Job, options: argparse.Namespace) -> tuple[dict[Setting, list[OwnRun]], list[Run]]:
    """In rounds, so that a change in the machine's speed touches all alike."""
    ours: dict[Setting, list[OwnRun]] = {
        Setting(*each): [] for each in product(options.max_memory, options.threads)
    }
    theirs = []
    if not options.no_warm_up:
        job.run_own(options.program, next(iter(ours)))
    for turn in range(max(options.repeats, options.peer_repeats)):
        if turn < options.repeats:
            for setting, runs in ours.items():
                runs.append(job.run_own(options.program, setting))
        if turn < options.peer_repeats:
            theirs.append(job.run_peer(options.peer))
    return ours, theirs


def benchmark(job: Job, scan: Volume, rates: dict[int, Rates], options: argparse.Namespace) -> bool:
    """Whether no volume was wrong."""
    name = job.pipeline.stem
    ours, theirs = run_in_turn(job, options)
    if theirs:
        tables.show_runs(f"{name}, the peer", theirs)
    scan_disk_bytes = job.scan.stat().st_size if job.cold else 0
    stages = {}
    for setting, runs in ours.items():
        title = f"{name}, --max-memory {setting.max_memory} --threads {setting.threads}"
        tables.show_runs(title, runs)
        tables.show_plan(runs[0])
        if theirs:
            tables.show_ratios(runs, "the peer", tables.median_seconds(theirs), tables.peak_mib(theirs))
        elif name in RECORDED_HTTOMO and (scan, setting.threads, job.cold) == (
            RECORDED_SCAN,
            RECORDED_THREADS,
            False,
        ):
            tables.show_ratios(runs, "HTTomo as recorded on a Zen 5, not run here", *RECORDED_HTTOMO[name])
        stages[setting] = tables.stage_medians(
            [stages_of(run, scan, rates[setting.threads], scan_disk_bytes) for run in runs]
        )
        tables.show_floors(stages[setting])
        fewest = Setting(setting.max_memory, options.threads[0])
        if setting != fewest:
            tables.show_scaling(
                f"{title}, beside --threads {fewest.threads}", stages[fewest], stages[setting]
            )
        if options.plot:
            middle = sorted(runs, key=lambda run: run.usage.seconds)[len(runs) // 2]
            caption = f"{job.pipeline.name} on {scan.angles} x {scan.rows} x {scan.columns}"
            options.plot.write_text(memory_plot(caption, middle))
    sys.stdout.flush()
    return all(run.likeness.is_right for run in chain(theirs, *ours.values()) if run.likeness)


def main() -> None:
    options = parse_arguments()
    with tempfile.TemporaryDirectory(dir=options.folder) as temporary:
        folder = Path(temporary).absolute()
        path = options.scan.absolute() if options.scan else folder / "phantom.nxs"
        if not options.scan:
            shape = [
                f"--{axis}={size}"
                for axis, size in zip(["angles", "rows", "columns"], options.shape, strict=True)
            ]
            subprocess.run([options.program, "phantom", path, *shape], check=True, stdout=subprocess.DEVNULL)
        scan = projections_of(path)
        phantom = None if options.no_check else Phantom(path)
        print(
            f"A scan of {scan.angles} x {scan.rows} x {scan.columns}, {'cold' if options.cold else 'cached'}"
        )
        benchmarks = options.program.with_name("machine_benchmarks")
        rates = measure_rates(benchmarks, options.threads, folder, min(scan.size, MOST_DISK_TEST_BYTES))
        for threads in options.threads:
            tables.show_rates(threads, rates[threads])
        jobs = [
            Job(path, pipeline.absolute(), folder, options.cold, phantom) for pipeline in options.pipelines
        ]
        wrong = [job.pipeline.name for job in jobs if not benchmark(job, scan, rates, options)]
    if wrong:
        sys.exit(f"error: a volume does not match the phantom, with {' and '.join(wrong)}")


if __name__ == "__main__":
    main()
