"""Bring what users give into the forms that the engine takes."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import Error

PathLike = str | os.PathLike[str]


def path_text(path: PathLike, name: str) -> str:
    text = os.fsdecode(path)
    if not text or "\0" in text:
        raise Error(f"'{name}' is {text!r}, which is no path")
    return text


def plain(value: object, name: str) -> Any:  # noqa: ANN401
    """As None, a number, text, or a list or dictionary of those: what a pipeline file can say."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, os.PathLike):
        value = os.fsdecode(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item, name) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item, name) for item in value]
    if value is None or isinstance(value, bool):
        return value
    for kind in (int, float, str):
        if isinstance(value, kind):
            return str.__str__(value) if isinstance(value, str) else kind(value)
    raise Error(f"{name} holds a {type(value).__name__}\n  Give numbers, text, None, lists and dictionaries.")


def frames_of(given: ArrayLike, name: str, *, may_be_one: bool = False) -> NDArray[Any]:
    """A view of three axes. Only what is no array yet is copied."""
    if hasattr(given, "mask") and np.ma.is_masked(given):
        raise Error(f"'{name}' has masked values\n  Fill them first, with NaN to have them interpolated.")
    # A view of its own, so that its shape stays as it is.
    array = np.asarray(given).view()
    if array.dtype.kind not in "buif":
        raise Error(f"'{name}' is of the type {array.dtype}\n  Give an array of integers or floats.")
    if array.ndim == 2 and may_be_one:
        return array[np.newaxis]
    if array.ndim != 3:
        raise Error(
            f"'{name}' has the shape {array.shape}, but needs three axes: (angles, rows, columns)\n"
            "  For one sinogram give array[:, None], and for one projection or slice array[None]."
        )
    return array


def degrees_of(angles: ArrayLike) -> list[float]:
    array = np.asarray(angles)
    if array.ndim != 1 or array.dtype.kind not in "uif" or array.size == 0:
        raise Error("'angles' must be a list of numbers\n  Give one in degrees for each projection.")
    return list(array.astype(float).tolist())
