#!/usr/bin/env python3
"""Time jobs on a model of a parallel file system, against the floor that its total rate sets.

Each request waits for a round trip and moves at one stream's rate, and all together reach no more than the
total rate. A job's floor is the bytes that it cannot avoid, at that rate. The status is 1 if a job takes
more than 1.5 times its floor, unless the cores were busy for 85% of that time.

The last jobs run on the emulated device, paced as an H100 that is ten times slower, as the model's storage is
beside a real one. Their card or storage should be busy for 85% of each section.
"""

import argparse
import json
import os
import resource
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import numpy as np
import tifffile

HERE = Path(__file__).resolve().parent
ANGLES, ROWS, COLUMNS = 901, 256, 1024
VOLUME = COLUMNS * ROWS * COLUMNS * 4
STORE = ANGLES * ROWS * COLUMNS * 4
TARGET, BUSY_TARGET = 1.5, 0.85
PHYSICS = " ".join(f"--set paganin_filter.{each}" for each in ("pixel_size=1", "distance=0.1", "energy=20"))
TO_ZARR = """
- {method: standard_tomo, module_path: httomo.data.hdf.loaders}
- {method: flat_field, module_path: sinoflow.methods}
- {method: reconstruct, module_path: sinoflow.methods, parameters: {center: 519.5}, save_result: false}
- {method: save_to_zarr, module_path: sinoflow.io}
"""


@dataclass(frozen=True)
class Job:
    name: str
    # The second word is its input, and all that it writes lies in out/.
    words: str
    # What it must move besides its input and its output.
    detour: int = 0
    launcher: str = ""
    paced: bool = False


JOBS = [
    Job("standard in 4G", "run scan.nxs standard out --max-memory 4G"),
    Job("standard in 512M", "run scan.nxs standard out --max-memory 512M", VOLUME),
    Job("phase in 400M", f"run scan.nxs phase out --max-memory 400M {PHYSICS}", VOLUME + 2 * STORE),
    Job("gzip frames", "run gzip.h5 standard out --max-memory 4G"),
    Job(
        "a TIFF folder",
        "run tiffs standard out --max-memory 4G --set 'loader.rotation_angles={file: angles.txt}'",
    ),
    Job("Zarr in and out", "run scan.zarr to-zarr.yaml out --max-memory 4G"),
    Job("convert to Zarr", "convert scan.nxs out/scan.zarr"),
    Job("convert to HDF5", "convert scan.zarr out/scan.h5 --codec none"),
    Job("moments", "moments scan.nxs entry/data/data --out out/moments.h5"),
    Job(
        "3 ranks",
        "run scan.nxs standard out --max-memory 1300M --threads 1",
        0,
        "mpirun --oversubscribe -np 3",
    ),
    Job("paced: standard", "run scan.nxs standard out --max-memory 4G --device cuda", paced=True),
    Job("paced: phase", f"run scan.nxs phase out --max-memory 4G --device cuda {PHYSICS}", paced=True),
]


@dataclass
class Timing:
    seconds: float
    processor_seconds: float
    floor_seconds: float
    busy_shares: list[float] = field(default_factory=list)


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def make_inputs(program: Path, folder: Path) -> None:
    for words in (
        f"phantom scan.nxs --angles {ANGLES} --rows {ROWS} --columns {COLUMNS}",
        "convert scan.nxs gzip.h5 --codec gzip --level 1",
        "convert scan.nxs scan.zarr",
    ):
        subprocess.run([program, *words.split()], cwd=folder, check=True, capture_output=True)
    (folder / "tiffs").mkdir()
    with h5py.File(folder / "scan.nxs") as file:
        for index, key in enumerate(file["entry/instrument/detector/image_key"]):
            name = f"{('projection', 'flat', 'dark')[key]}_{index:05}.tif"
            tifffile.imwrite(folder / "tiffs" / name, file["entry/data/data"][index])
    np.savetxt(folder / "angles.txt", np.linspace(0, 180, ANGLES))
    (folder / "to-zarr.yaml").write_text(TO_ZARR)


def busy_share(section: dict[str, Any], total_rate: float) -> float:
    storage = (section["read_bytes"] + section["written_bytes"]) / total_rate
    return float(max(storage, section["device_seconds"]) / section["seconds"])


def run(job: Job, options: argparse.Namespace, folder: Path) -> Timing:
    out = folder / "out"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    program = options.build / ("sinoflow-emulated" if job.paced else "sinoflow")
    total_rate = options.total * 1e6
    with tempfile.NamedTemporaryFile() as state:
        state.truncate(4096)
        settings = {
            "LD_PRELOAD": str(options.build / "libstorage_model.so"),
            "MODEL_FOLDER": str(folder),
            "MODEL_RATES": f"{options.latency / 1e3} {options.stream * 1e6} {total_rate}",
            "MODEL_STATE": state.name,
            "SINOFLOW_EMULATED_PACE": "10",
            "SINOFLOW_EMULATED_MEMORY": "16G",
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        }
        command = [*job.launcher.split(), str(program), *shlex.split(job.words)]
        used, start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.monotonic()
        done = subprocess.run(
            command, cwd=folder, env=os.environ | settings, capture_output=True, text=True, check=False
        )
        seconds = time.monotonic() - start
    if done.returncode != 0:
        sys.exit(f"{job.name} failed:\n{done.stderr}")
    moved = size_of(folder / job.words.split()[1]) + size_of(out) + job.detour
    timing = Timing(seconds, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used, moved / total_rate)
    if job.paced:
        report = json.loads(next(out.glob("*/report.json")).read_text())
        timing.busy_shares = [busy_share(section, total_rate) for section in report["sections"]]
    return timing


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=lambda text: Path(text).resolve(), default=HERE.parent / "build")
    parser.add_argument("--folder", type=Path, default="/dev/shm", help="a fast place with 5 GB of room")
    parser.add_argument("--latency", type=float, default=2, help="the ms of a round trip")
    parser.add_argument("--stream", type=float, default=50, help="the MB/s of one request")
    parser.add_argument("--total", type=float, default=500, help="the MB/s of all together")
    parser.add_argument(
        "--repeats", type=int, default=3, help="the median of these counts, after one that does not"
    )
    parser.add_argument("--only", default="", help="the jobs whose names hold this")
    options = parser.parse_args()

    cores = len(os.sched_getaffinity(0))
    has_missed = False
    print("| Job | Seconds | Floor | Times the floor | Processor seconds | Busy |\n" + "| --- " * 6 + "|")
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder = Path(name).resolve()
        make_inputs(options.build / "sinoflow", folder)
        for job in (job for job in JOBS if options.only in job.name):
            timings = [run(job, options, folder) for _ in range(1 + options.repeats)][1:]
            middle = statistics.median_low(timing.seconds for timing in timings)
            timing = next(timing for timing in timings if timing.seconds == middle)
            is_computing = timing.processor_seconds > BUSY_TARGET * cores * timing.seconds
            is_slow = timing.seconds > TARGET * timing.floor_seconds and not (is_computing or job.paced)
            has_missed |= is_slow or min(timing.busy_shares, default=1) < BUSY_TARGET
            busy = ", ".join(f"{share:.0%}" for share in timing.busy_shares)
            print(
                f"| {job.name} | {timing.seconds:.1f} | {timing.floor_seconds:.1f} "
                f"| {timing.seconds / timing.floor_seconds:.2f} | {timing.processor_seconds:.1f} | {busy} |",
                flush=True,
            )
    return int(has_missed)


if __name__ == "__main__":
    sys.exit(main())
