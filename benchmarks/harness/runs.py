"""Run sinoflow or a peer once, into an empty folder, and check what it wrote."""

import json
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py  # type: ignore[import-untyped]
import yaml  # type: ignore[import-untyped, unused-ignore]

from harness import page_cache
from harness.phantom import Likeness, Phantom
from harness.process import MIB, Usage, measure
from harness.work import PHASE_FILTERS, RECONSTRUCTIONS, Volume


@dataclass(frozen=True)
class Setting:
    max_memory: str
    threads: int
    ranks: int = 1


@dataclass
class Run:
    usage: Usage
    likeness: Likeness | None


@dataclass
class OwnRun(Run):
    plan: dict[str, Any]
    report: dict[str, Any]
    # By step id: the parameters with their defaults, and the size of each saved result.
    parameters: dict[str, dict[str, Any]]
    saved_bytes: dict[str, int]
    slice_side: int


def projections_of(scan: Path) -> Volume:
    with h5py.File(scan) as file:
        if "entry/data/image_key" not in file:
            raise SystemExit(f"error: {scan} must be an NXtomo file, with data and image_key in /entry/data")
        frames = file["entry/data/data"]
        angles = int((file["entry/data/image_key"][()] == 0).sum())
        return Volume(angles, frames.shape[1], frames.shape[2], frames.dtype.itemsize)


def reconstruction_in(folder: Path) -> Path:
    """Both programs name a saved result after its method."""
    found = [path for path in folder.rglob("*.h5") if RECONSTRUCTIONS & set(path.stem.split("-"))]
    if len(found) != 1:
        raise SystemExit(f"error: expected one saved reconstruction in {folder}, but found {len(found)}")
    return found[0]


@dataclass
class Job:
    scan: Path
    pipeline: Path
    folder: Path
    cold: bool
    phantom: Phantom | None

    def run_own(self, program: Path, setting: Setting) -> OwnRun:
        with tempfile.TemporaryDirectory(dir=self.folder) as out:
            flags = ["--max-memory", setting.max_memory, "--threads", str(setting.threads), "--device", "cpu"]
            launcher = ["mpirun", "--bind-to", "none", "-n", str(setting.ranks)] if setting.ranks > 1 else []
            usage = self.time(
                [
                    *launcher,
                    program,
                    "run",
                    self.scan,
                    self.pipeline,
                    out,
                    "--output-folder-name",
                    "run",
                    *flags,
                ]
            )
            results = Path(out) / "run"
            report = json.loads((results / "report.json").read_text())
            if report["measured_peak_bytes"] > report["budget_bytes"]:
                raise SystemExit(f"error: a peak of {usage.peak_bytes / MIB:.0f} MiB broke the budget")
            planning: list[str | Path] = [
                program,
                "plan",
                self.scan,
                self.pipeline,
                "--json",
                f"--ranks={setting.ranks}",
                "--reslice-dir",
                out,
            ]
            plan = json.loads(subprocess.run([*planning, *flags], check=True, capture_output=True).stdout)
            steps = yaml.safe_load((results / self.pipeline.name).read_text())[1:]
            with h5py.File(reconstruction_in(results)) as file:
                side = len(file["data"])
            parameters = {step["id"]: step["parameters"] for step in steps}
            saved = {path.name.partition("-")[0]: path.stat().st_size for path in results.glob("*.h5")}
            return OwnRun(usage, self.check(results), plan, report, parameters, saved, side)

    def run_peer(self, template: str) -> Run:
        with tempfile.TemporaryDirectory(dir=self.folder) as out:
            paths = {"{scan}": str(self.scan), "{pipeline}": str(self.pipeline), "{out}": out}
            # Split first, so that a path stays one word whatever it holds.
            words = shlex.split(template)
            usage = self.time(
                [re.sub(r"{\w+}", lambda key: paths.get(key[0], key[0]), word) for word in words]
            )
            return Run(usage, self.check(Path(out)))

    def time(self, command: list[str | Path]) -> Usage:
        (page_cache.evict if self.cold else page_cache.fill)(self.scan)
        return measure(command)

    def check(self, results: Path) -> Likeness | None:
        if not self.phantom:
            return None
        blurred = any(step["method"] in PHASE_FILTERS for step in yaml.safe_load(self.pipeline.read_text()))
        return self.phantom.check(reconstruction_in(results), blurred)
