#!/usr/bin/env python3
"""Time binning, regions, export, stitch, a series and a followed scan, each beside what it should match."""

import argparse
import json
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np
from harness.machine import disk_rates
from harness.process import MIB, measure

HERE = Path(__file__).resolve().parent
VOLUME = "volume-sinoflow-reconstruct.h5"
INSTRUMENT = [f"--set=paganin_filter.{each}" for each in ["pixel_size=1.28", "distance=0.1", "energy=53"]]
DATASETS = ["data/data", "instrument/detector/image_key", "data/rotation_angle"]
LEAST_GAIN_OF_BINNING = 3
TURNS = 3


def size_of(path: Path) -> int:
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


class Day:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.program, self.repeats, self.folder = options.program.absolute(), options.repeats, folder
        self.scan, self.out = folder / "scan.nxs", folder / "out"
        _, self.rows, self.columns = options.shape
        sizes = [
            f"--{axis}={size}"
            for axis, size in zip(["angles", "rows", "columns"], options.shape, strict=True)
        ]
        measure([self.program, "phantom", self.scan, *sizes])
        with h5py.File(self.scan) as file:
            self.frames, self.keys, self.degrees = (file["entry"][name][...] for name in DATASETS)

    def clear(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()

    def time(self, title: str, *words: str | Path) -> float:
        """It ends no line, so that the caller can add a comparison."""
        runs = []
        for _ in range(self.repeats):
            self.clear()
            runs.append(measure([self.program, *words]))
        seconds = statistics.median(run.seconds for run in runs)
        print(
            f"\n{title:34}{seconds:6.2f} s{max(run.peak_bytes for run in runs) // MIB:6} MiB",
            end="",
            flush=True,
        )
        return seconds

    def run(self, title: str, *flags: str, scan: Path | None = None) -> float:
        return self.time(
            title, "run", scan or self.scan, "standard", self.out, "--output-folder-name=run", *flags
        )

    def less_than_the_whole(self) -> float:
        whole = self.run("standard")
        (self.out / "run" / VOLUME).rename(self.folder / "whole.h5")
        part = f"{{start: {self.columns // 4}, stop: {self.columns // 2}}}"
        for title, change in [
            ("binning 2", "loader.binning=2"),
            ("every second projection", "loader.preview.angles={step: 2}"),
            ("a region, 1/16 of the slice", f"reconstruct.region={{x: {part}, y: {part}}}"),
            ("rotation", "reconstruct.rotation=20"),
        ]:
            print(f"  {whole / self.run(title, '--set', change):.1f} times as fast", end="")
            print(f" (target {LEAST_GAIN_OF_BINNING})" * ("binning" in title), end="")
        return whole

    def volumes(self) -> None:
        whole = self.folder / "whole.h5"
        _, write_rate = disk_rates(self.folder, max(size_of(whole), 64 * MIB))

        def time_writing(command: str, inputs: list[Path], name: str, *flags: str) -> None:
            self.time(" ".join([command, name, *flags]), command, *inputs, self.out / name, *flags)
            print(f"  the disk writes as much in {size_of(self.out) / write_rate:.2f} s", end="")

        for words in [
            "a.tif",
            "slices",
            "a.h5",
            "a.zarr",
            "a.tif --limits -1 1",
            "a.tif --bits 8",
            "a.tif --bin 2",
        ]:
            time_writing("export", [whole], *words.split())
        parts = [self.folder / "top.h5", self.folder / "bottom.h5"]
        for part, first in zip(parts, [0, 3 * self.rows // 8], strict=True):
            rows = f"--set=loader.preview.detector_y={{start: {first}, stop: {first + 5 * self.rows // 8}}}"
            measure([self.program, "run", self.scan, "standard", self.out, "--output-folder-name=run", rows])
            (self.out / "run" / VOLUME).rename(part)
        time_writing("stitch", parts, "a.tif")

    def lay_out(self, file: h5py.File, count: int, *, grows: bool, **storage: str) -> list[h5py.Dataset]:
        file["entry/definition"] = "NXtomo"
        datasets = [
            file.create_dataset(
                f"entry/{name}",
                (count, *like.shape[1:]),
                like.dtype,
                maxshape=(None, *like.shape[1:]) if grows else None,
                chunks=(1, *like.shape[1:]) if grows else None,
                **(storage if like.ndim == 3 else {}),
            )
            for name, like in zip(DATASETS, [self.frames, self.keys, self.degrees], strict=True)
        ]
        datasets[2].attrs["units"] = "degrees"
        return datasets

    def series(self, one: float) -> None:
        views = np.flatnonzero(self.keys == 0)
        order = np.r_[np.flatnonzero(self.keys != 0), np.tile(views, TURNS)]
        path = self.folder / "series.nxs"
        with h5py.File(path, "w") as file:
            frames, keys, degrees = self.lay_out(file, len(order), grows=False)
            keys[...], degrees[...] = self.keys[order], self.degrees[order]
            for place, frame in enumerate(order):
                frames[place] = self.frames[frame]
        print(
            f"  {self.run(f'a series of {TURNS}', '--series', scan=path) / TURNS / one:.2f} runs a volume",
            end="",
        )
        path.unlink()

    def follow(self, pipeline: str, flags: list[str], seconds: float, **storage: str) -> None:
        """The writer takes at least `seconds`, and stores its darks and flats first."""
        self.clear()
        path = self.folder / "growing.nxs"
        run = [self.program, "run", path, pipeline, self.out, *flags, "--output-folder-name"]
        order = np.argsort(self.keys == 0, kind="stable")
        with subprocess.Popen([*run, "live", "--follow"], stdout=subprocess.DEVNULL) as follower:
            with h5py.File(path, "w", libver=("v110", "v110")) as file:
                datasets = self.lay_out(file, 0, grows=True, **storage)
                file.swmr_mode = True
                start = time.perf_counter()
                for place, frame in enumerate(order):
                    time.sleep(max(start + seconds * place / len(order) - time.perf_counter(), 0))
                    for dataset, values in zip(datasets, [self.frames, self.keys, self.degrees], strict=True):
                        dataset.resize(place + 1, 0)
                        dataset[place] = values[frame]
                        dataset.flush()
            end = time.time()
        if follower.returncode != 0:
            raise SystemExit("the followed run failed")
        delay = (self.out / "live/report.json").stat().st_mtime - end
        whole = measure([*run, "after"]).seconds
        sections = json.loads((self.out / "after/report.json").read_text())["sections"]
        floor = sum(each["seconds"] for each in sections if each["pattern"] == "sinogram")
        title = " ".join(["--follow", pipeline, *storage.values()])
        print(
            f"\n{title:34}{delay:6.2f} s after the last frame;",
            f"by sinogram {floor:.2f} s, a whole run {whole:.2f} s",
            end="",
        )
        path.unlink()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=HERE.parent / "build" / "sinoflow")
    parser.add_argument(
        "--shape", nargs=3, type=int, default=[1801, 64, 2560], metavar=("ANGLES", "ROWS", "COLUMNS")
    )
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--scan-seconds", type=float, default=15, help="how long the followed scan takes")
    parser.add_argument("--folder", type=Path, default=HERE.parent / "build", help="on the disk to measure")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        day = Day(options, Path(folder).absolute())
        one = day.less_than_the_whole()
        day.volumes()
        day.series(one)
        day.follow("standard", [], options.scan_seconds)
        day.follow("standard", [], options.scan_seconds, compression="gzip")
        day.follow("phase", INSTRUMENT, options.scan_seconds)
    print()


if __name__ == "__main__":
    main()
