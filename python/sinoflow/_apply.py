"""What the generated functions of `sinoflow.methods` call."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._core import Error
from ._job import Job
from ._options import DeviceOptions, flags_of
from ._results import Run
from ._scan import arrays_of
from ._values import PathLike, degrees_of, frames_of, path_text, plain

_FEW_VALUES = 1 << 24


def apply(
    module: str,
    method: str,
    data: ArrayLike,
    parameters: Mapping[str, tuple[object, object]],
    options: Mapping[str, object],
    angles: ArrayLike | None = None,
    flats: ArrayLike | None = None,
    darks: ArrayLike | None = None,
    out_dir: PathLike | None = None,
    is_quick: bool = False,
) -> Any:  # noqa: ANN401
    """Each parameter has its value and its default. Where they are the same, the step leaves it out."""
    given = {
        name: plain(value, repr(name))
        for name, (value, default) in parameters.items()
        if value is not default
    }
    for name, each in {"data": data, "flats": flats, "darks": darks}.items():
        if options.get("max_memory") and not isinstance(each, np.ndarray | None):
            raise Error(
                f"'{name}' is a {type(each).__name__}, which would be copied outside 'max_memory'\n"
                f"  Give np.asarray({name}), or a part of it."
            )
    frames = frames_of(data, "data")
    scan = arrays_of(frames, [] if angles is None else degrees_of(angles), flats, darks)
    folder = None if out_dir is None else path_text(out_dir, "out_dir")
    job = Job(scan, flags_of(method, options, DeviceOptions, parameters))
    carry_out = job.carry_out_at_once if is_quick and frames.size < _FEW_VALUES else job.carry_out
    result = carry_out(lambda task: task.apply(module, method, given, folder))
    return result if folder is None else Run(*result)
