#!/usr/bin/env python3
"""Time ranks of one thread beside one process of as many threads, and model the exchange on many nodes."""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import h5py  # type: ignore[import-untyped]
from harness import tables
from harness.phantom import Phantom
from harness.runs import Job, OwnRun, Setting

HERE = Path(__file__).resolve().parent
GIB = 2**30

MODELLED_SHAPE = (1801, 2160, 2560)
MODELLED_NODES = (8, 64)
MODELLED_LIMITS = ["--threads", "32", "--max-memory", "64G", "--device", "cpu"]
MODELLED_GIGABITS = (10, 100)
# A waiting rank sleeps between its looks at MPI, which takes longer than a cluster's network does.
SECONDS_FOR_A_MESSAGE = 100e-6
# The receiver says that it is ready, the two libraries shake hands, and the data go.
MESSAGES_FOR_A_SWAP = 4


@dataclass
class Traffic:
    """Of one rank, in all changes of pattern."""

    sent_bytes: float = 0
    rounds: int = 0

    def seconds(self, nodes: int, gigabits: float) -> float:
        """A round is a barrier, and then a swap with each other rank in turn."""
        messages = math.ceil(math.log2(nodes)) + MESSAGES_FOR_A_SWAP * (nodes - 1)
        return self.rounds * messages * SECONDS_FOR_A_MESSAGE + self.sent_bytes * 8 / (gigabits * 1e9)


def write_phantom(program: Path, path: Path, shape: tuple[int, ...]) -> None:
    sizes = [f"--{axis}={size}" for axis, size in zip(["angles", "rows", "columns"], shape, strict=True)]
    subprocess.run([program, "phantom", path, *sizes], check=True, stdout=subprocess.DEVNULL)


def write_hollow_scan(program: Path, path: Path) -> None:
    """Its frames take no disk, and a plan reads none of them."""
    angles, rows, columns = MODELLED_SHAPE
    write_phantom(program, path, (angles, 1, 16))
    with h5py.File(path, "r+") as file:
        frames = len(file["entry/data/data"])
        for name in "entry/data/data", "entry/instrument/detector/data":
            del file[name]
        hollow = file.create_dataset("entry/data/data", (frames, rows, columns), "uint16", fill_time="never")
        hollow[-1, -1, -1] = 0
        file["entry/instrument/detector/data"] = hollow


def planned_traffic(program: Path, scan: Path, pipeline: Path, nodes: int) -> Traffic:
    command = [str(program), "plan", str(scan), str(pipeline), "--json", f"--ranks={nodes}", *MODELLED_LIMITS]
    sections = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["sections"]
    traffic = Traffic()
    for writer, reader in pairwise(sections):
        if writer["pattern"] == reader["pattern"]:
            continue
        slices = MODELLED_SHAPE[0 if writer["pattern"] == "projection" else 1]
        traffic.rounds += math.ceil(slices / nodes / writer["write_block_slices"])
        held = writer["store"]["memory_bytes"] + writer["store"]["spilled_bytes"]
        traffic.sent_bytes += held * (nodes - 1) / nodes
    return traffic


def show_model(program: Path, scan: Path, pipeline: Path) -> None:
    shape = " x ".join(map(str, MODELLED_SHAPE))
    print(f"\nA MODEL, not a measurement, of the exchange for {pipeline.name} on {shape}, a rank to a node:")
    for nodes in MODELLED_NODES:
        traffic = planned_traffic(program, scan, pipeline, nodes)
        times = ", ".join(
            f"{traffic.seconds(nodes, rate):.2f} s at {rate} Gbit/s" for rate in MODELLED_GIGABITS
        )
        sent = f"{traffic.sent_bytes / GIB:.2f} GiB in {traffic.rounds} rounds"
        print(f"  {nodes} nodes: each sends {sent}; {times}")


def compare(job: Job, options: argparse.Namespace) -> bool:
    """Whether no volume was wrong."""
    threads = Setting(options.max_memory, threads=options.ranks)
    ranks = Setting(options.max_memory, threads=1, ranks=options.ranks)
    runs: dict[Setting, list[OwnRun]] = {threads: [], ranks: []}
    for _ in range(options.repeats):
        for setting, done in runs.items():
            done.append(job.run_own(options.program, setting))
    tables.show_runs(f"{job.pipeline.stem}, 1 rank of {options.ranks} threads", runs[threads])
    tables.show_runs(f"{job.pipeline.stem}, {options.ranks} ranks of 1 thread", runs[ranks])
    ratio = tables.median_seconds(runs[ranks]) / tables.median_seconds(runs[threads])
    print(f"  {ratio:.2f} times the time of the one rank, with the start of MPI")
    return all(run.likeness and run.likeness.is_right for done in runs.values() for run in done)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("pipeline", nargs="?", type=Path, default=HERE / "pipelines" / "reported.yaml")
    add("--program", type=Path, default=HERE.parent / "build" / "sinoflow")
    add("--shape", nargs=3, type=int, default=[601, 253, 500], metavar=("ANGLES", "ROWS", "COLUMNS"))
    add("--ranks", type=int, default=2)
    add("--max-memory", default="4G", help="of each process")
    add("--repeats", type=int, default=5)
    add("--folder", type=Path, default=HERE.parent / "build", help="on the disk to measure")
    options = parser.parse_args()
    if options.ranks < 2 or options.repeats < 1:
        parser.error("it needs two ranks or more, and one repeat or more")
    options.program = options.program.absolute()
    return options


def main() -> None:
    options = parse_arguments()
    # Containers often have no other user.
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    # Open MPI would not count a core's second hardware thread.
    os.environ.update(OMPI_MCA_rmaps_base_oversubscribe="1")
    with tempfile.TemporaryDirectory(dir=options.folder) as temporary:
        folder = Path(temporary).absolute()
        scan, hollow = folder / "phantom.nxs", folder / "hollow.nxs"
        write_phantom(options.program, scan, options.shape)
        print(f"A scan of {' x '.join(map(str, options.shape))}, cached")
        is_right = compare(Job(scan, options.pipeline.absolute(), folder, False, Phantom(scan)), options)
        write_hollow_scan(options.program, hollow)
        show_model(options.program, hollow, options.pipeline)
    if not is_right:
        sys.exit("error: a volume does not match the phantom")


if __name__ == "__main__":
    main()
