"""The commands as functions."""

import csv
import operator
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from . import _user_methods
from ._core import Error
from ._job import Job, Source
from ._options import (
    BatchOptions,
    ExportOptions,
    Limits,
    MemoryOptions,
    PlanOptions,
    RunOptions,
    flags_of,
    overrides_of,
)
from ._results import Plan, Run, Volume
from ._scan import Scan
from ._values import PathLike, path_text, plain

if TYPE_CHECKING:
    from typing_extensions import Unpack

Step = Mapping[str, Any] | Callable[..., Any]
Pipeline = PathLike | Sequence[Step]
Volumes = PathLike | Volume | Sequence[PathLike | Volume]
_LOADER = {"method": "standard_tomo", "module_path": "httomo.data.hdf.loaders"}


def plan(
    scan: Scan | PathLike,
    pipeline: Pipeline = "standard",
    *,
    set: Mapping[str, Any] | None = None,
    **options: "Unpack[PlanOptions]",
) -> Plan:
    """Show the sections, memory and disk of a run, without running it. It also takes `ranks`."""
    job = _job(scan, pipeline, set, flags_of("plan", options, PlanOptions))
    return Plan(*job.carry_out(lambda task: task.plan()))


def centre(
    scan: Scan | PathLike,
    pipeline: Pipeline = "standard",
    *,
    out: PathLike | None = None,
    set: Mapping[str, Any] | None = None,
    **options: "Unpack[Limits]",
) -> dict[str, Any]:
    """Find the rotation axis, and give what `sinoflow centre --json` prints.

    Only the pipeline's loader counts. With `out`, trial slices are drawn into that PNG file.
    """
    sheet = None if out is None else path_text(out, "out")
    job = _job(scan, pipeline, set, flags_of("centre", options, Limits))
    return job.carry_out(lambda task: task.centre(sheet))


def reconstruct(
    scan: Scan | PathLike,
    pipeline: Pipeline = "standard",
    *,
    rows: slice | range | None = None,
    set: Mapping[str, Any] | None = None,
    **options: "Unpack[MemoryOptions]",
) -> NDArray[Any]:
    """Give the volume as an array of (z, y, x), before the pipeline rescales and exports it.

    Nothing is written. With `rows`, only those slices are made. `max_memory` bounds what the call adds to the
    process, the array included.
    """
    if rows is None:
        rows = slice(None)
    if not isinstance(rows, slice | range) or rows.step not in (None, 1):
        raise Error(f"'rows' is {rows!r}, but must be a slice without a step\n  For row 7, give slice(7, 8).")
    start, stop = (None if end is None else operator.index(end) for end in (rows.start, rows.stop))
    job = _job(scan, pipeline, set, flags_of("reconstruct", options, MemoryOptions))
    return job.carry_out(lambda task: task.reconstruct(start, stop)).swapaxes(0, 1)


def run(
    scan: Scan | PathLike,
    pipeline: Pipeline = "standard",
    out_dir: PathLike = ".",
    *,
    set: Mapping[str, Any] | None = None,
    **options: "Unpack[RunOptions]",
) -> Run:
    """Run a pipeline, and make its run folder in `out_dir`.

    `set` overrides parameters, as in {"reconstruct.center": 1279.5}. The options are the flags of
    `sinoflow run`, with underscores. `max_memory` bounds what the call adds to the process.
    """
    folder = path_text(out_dir, "out_dir")
    job = _job(scan, pipeline, set, flags_of("run", options, RunOptions))
    return Run(*job.carry_out(lambda task: task.run(folder)))


def batch(
    scans: Sequence[PathLike] = (),
    pipeline: Pipeline = "standard",
    out_dir: PathLike = ".",
    *,
    set: Mapping[str, Any] | None = None,
    **options: "Unpack[BatchOptions]",
) -> list[dict[str, str]]:
    """Run a pipeline on many scans, or with `watch` on each that comes into a folder.

    Give the rows of batch.csv. A scan that fails says so in its row, and raises nothing.
    """
    paths, folder = _paths(scans, "scans"), path_text(out_dir, "out_dir")
    job = _job(folder, pipeline, set, flags_of("batch", options, BatchOptions))
    with Path(job.carry_out(lambda task: task.batch(paths, folder))).open(
        newline="", errors="surrogateescape"
    ) as table:
        return list(csv.DictReader(table))


def export(volumes: Volumes, out: PathLike, **options: "Unpack[ExportOptions]") -> list[Path | str]:
    """Write saved volumes again, on one grey scale, in the format that `out` ends in. Give the paths."""
    return _write_volumes(volumes, out, flags_of("export", options, ExportOptions), joins=False)


def stitch(volumes: Volumes, out: PathLike, **options: "Unpack[ExportOptions]") -> Path | str:
    """Join the volumes of a vertical series, and write them as `export` does."""
    return _write_volumes(volumes, out, flags_of("stitch", options, ExportOptions), joins=True)[0]


def _paths(given: Volumes, name: str) -> list[str]:
    each = [given] if isinstance(given, str | os.PathLike | Volume) else given
    return [path_text(one.path if isinstance(one, Volume) else one, name) for one in each]


def _write_volumes(volumes: Volumes, out: PathLike, flags: list[str], *, joins: bool) -> list[Path | str]:
    paths, output = _paths(volumes, "volumes"), path_text(out, "out")
    return [
        each if "://" in each else Path(each)
        for each in Job(output, flags).carry_out(lambda task: task.write_volumes(paths, output, joins))
    ]


def _job(
    scan: Scan | PathLike, pipeline: Pipeline, values: Mapping[str, Any] | None, flags: list[str]
) -> Job:
    source: Source
    if isinstance(scan, Scan):
        source, flags = scan._source, scan._overrides + flags
    elif isinstance(scan, str | os.PathLike):
        source = path_text(scan, "scan")
    else:
        raise Error(
            f"'scan' is a {type(scan).__name__}\n  Give a path, or sinoflow.Scan(projections, angles)."
        )
    methods = {key: each.as_called() for key, each in list(_user_methods.known.items())}
    if isinstance(pipeline, str | os.PathLike):
        steps: str | list[tuple[str, Any]] = path_text(pipeline, "pipeline")
    elif isinstance(pipeline, list | tuple):
        steps = _steps(pipeline, methods)
    else:
        raise Error(f"'pipeline' is a {type(pipeline).__name__}\n  Give a name, a path or a list of steps.")
    return Job(source, flags + overrides_of(values), steps, list(methods.values()))


def _steps(
    pipeline: Sequence[Step], methods: dict[tuple[str, str], _user_methods.UserMethod]
) -> list[tuple[str, Any]]:
    """As a file has them. A function that stands for its method is noted in `methods`."""
    steps = []
    given: dict[tuple[str, str], object] = {}
    for number, step in enumerate(pipeline, 1):
        place = f"step {number}"
        if callable(step):
            step = {"method": step}
        if isinstance(step, Mapping) and callable(function := step.get("method")):
            module, name = getattr(function, "__module__", ""), getattr(function, "__name__", "")
            if own := getattr(function, _user_methods.MARK, None):
                module, name = own.key
                if given.setdefault((module, name), function) is not function:
                    raise Error(
                        f"{place}: another function of the pipeline is called {name} too\n  Rename one."
                    )
                methods[own.key] = own.as_called(function)
            elif module.startswith("sinoflow.methods") and not hasattr(function, "__wrapped__"):
                module = module.removeprefix("sinoflow.methods.")
            else:
                raise Error(
                    f"{place}: {name or function} is no method\n"
                    "  Decorate it with @sinoflow.method. Ours take their values in the step's 'parameters'."
                )
            step = {"module_path": module, **step, "method": name}
        steps.append((place, plain(step, place)))
    if not any(isinstance(step, dict) and step.get("method") == _LOADER["method"] for _, step in steps):
        steps.insert(0, ("the loader", _LOADER))
    return steps
