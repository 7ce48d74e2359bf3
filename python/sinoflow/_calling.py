"""Call a user's method on one block after another, within the memory that it has declared."""

import gc
import math
import threading
import traceback
import weakref
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._core import ArrayAllowance, format_size
from ._job import Job

Outcome = tuple[Literal["warning", "error", "interrupt"], str] | None


class Caller:
    def __init__(
        self,
        function: Callable[..., Any],
        arguments: dict[str, Any],
        scratch: float,
        block_bytes: int,
        limit: int,
        job: Job,
    ) -> None:
        self._function = function
        self._arguments = arguments
        self._scratch = scratch
        self._block_bytes = block_bytes
        self._limit = limit
        self._job = job
        self._allowance = ArrayAllowance(limit)
        self._last_data: weakref.ref[NDArray[Any]] | None = None
        self._has_warned = False

    def __call__(self, data: NDArray[Any], output: NDArray[Any], axis: int, before: int) -> Outcome:
        """`data` has `before` slices of halo in front of those of `output`, along `axis`."""
        warning = self._check_for_kept_data(data)
        try:
            with self._allowance:
                result = self._call_function(data.view())
                fault = _store(result, data.shape, output, axis, before)
        except BaseException as error:
            # A library may have made another exception of NumPy's.
            if self._allowance.wanted <= self._limit or not _stems_from_memory_error(error):
                self._job.raised.append(error)
                return "interrupt" if isinstance(error, KeyboardInterrupt) else "error", describe(error)
        else:
            return ("error", fault) if fault else warning
        return "error", self._refusal_of_scratch(data, axis)

    def _call_function(self, data: NDArray[Any]) -> object:
        self._job.thread_in_function = threading.get_ident()
        try:
            return self._function(data, **self._arguments)
        finally:
            self._job.thread_in_function = None

    def _check_for_kept_data(self, data: NDArray[Any]) -> Outcome:
        last, self._last_data = self._last_data, weakref.ref(data)
        if self._has_warned or last is None or last() is None:
            return None
        gc.collect()
        self._has_warned = last() is not None
        if not self._has_warned:
            return None
        return "warning", "it keeps its data after the call, but that memory is used again; keep data.copy()"

    def _refusal_of_scratch(self, data: NDArray[Any], axis: int) -> str:
        self._allowance.close()
        known = self._allowance.wanted
        needed = self._extrapolate_need(data, axis)
        # The last block of a volume may be thinner than the others.
        blocks = math.ceil(max(known, needed or 0) / data.nbytes - 0.1)
        blocks = max(blocks, math.floor(self._scratch) + 1)
        figure = f"{blocks}" if needed else f"{blocks} or more"
        return (
            f"its arrays take more than its scratch={self._scratch:g}, "
            f"in blocks of {format_size(self._block_bytes)}\n"
            f"  Declare scratch={figure} in @sinoflow.method, or make fewer arrays. "
            "Make tables outside the function."
        )

    def _extrapolate_need(self, data: NDArray[Any], axis: int) -> float | None:
        """The call ended at its first array too many. Two calls on fewer lines show how many there are."""
        lines: int = data.shape[1 - axis]
        for share in (8, 64):
            counts = (max(lines // share, 2), max(lines // share, 2) // 2)
            peaks = [self._peak_on(data[:count] if axis == 1 else data[:, :count]) for count in counts]
            if peaks[0] is not None and peaks[1] is not None:
                return peaks[0] + (peaks[0] - peaks[1]) / (counts[0] - counts[1]) * (lines - counts[0])
        return None

    def _peak_on(self, part: NDArray[Any]) -> int | None:
        allowance = ArrayAllowance(self._limit)
        try:
            with allowance:
                self._function(part, **self._arguments)
        except Exception:
            return None
        return allowance.wanted


def _store(
    result: object, shape: tuple[int, ...], output: NDArray[Any], axis: int, before: int
) -> str | None:
    """Gives what is wrong with the result, if anything is."""
    if not isinstance(result, np.ndarray):
        kind = "None" if result is None else f"a {type(result).__name__}"
        return f"it returned {kind}, not an array\n  Return the result, even if it is the changed data."
    if result.shape != shape:
        return (
            f"it returned the shape {result.shape} for data of {shape}\n  A method in Python keeps the shape."
        )
    if result.dtype.kind not in "buif":
        return f"it returned values of the type {result.dtype}\n  Return real numbers."
    if hasattr(result, "mask") and np.ma.is_masked(result):
        return "it returned masked values\n  Fill them first."
    own = np.asarray(result)[(slice(None),) * axis + (slice(before, before + output.shape[axis]),)]
    if output.dtype.kind == "u" and not np.can_cast(own.dtype, output.dtype):
        least, greatest = own.min().item(), own.max().item()
        if not 0 <= least <= greatest < np.iinfo(output.dtype).max + 1:
            return f"it returned {least:g} to {greatest:g}, which {output.dtype} cannot hold\n  Clip it."
    np.copyto(output, own, casting="unsafe")
    return None


def _stems_from_memory_error(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, MemoryError) or _stems_from_memory_error(error.__context__)
    )


def describe(error: BaseException) -> str:
    """The exception on one line, and then its traceback from the user's code on."""
    frames = error.__traceback__
    while frames is not None and frames.tb_frame.f_globals.get("__name__", "").startswith(
        ("sinoflow._", "importlib")
    ):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames)).rstrip()
    first_line = f"{type(error).__name__}: {error}".splitlines()[0]
    return "\n  ".join([f"it raised {first_line}", *text.splitlines()])
