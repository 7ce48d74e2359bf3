"""A scan in a file or in memory."""

import operator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _html
from ._core import OpenedScan
from ._job import Source, warn
from ._options import overrides_of
from ._process import engine_call
from ._values import PathLike, degrees_of, frames_of, path_text, plain


class Scan:
    """Projections of (angles, rows, columns), with their angles in degrees, and with flats and darks.

    The arrays are not copied, and must not change during a call. `sinoflow.open` gives the scan in a file.
    """

    shape: tuple[int, int, int]
    """The projections, rows and columns that are loaded."""
    dtype: np.dtype[Any]
    """What they are loaded as: uint16 or float32."""
    angles: NDArray[np.float64]
    """In degrees."""
    metadata: dict[str, Any]
    """What `sinoflow inspect --json` prints."""

    def __init__(
        self,
        projections: ArrayLike,
        angles: ArrayLike,
        *,
        flats: ArrayLike | None = None,
        darks: ArrayLike | None = None,
    ) -> None:
        degrees = degrees_of(angles)
        self._open(arrays_of(frames_of(projections, "projections"), degrees, flats, darks), {})

    def _open(self, source: Source, loader: dict[str, Any]) -> None:
        with engine_call():
            self._opened = OpenedScan(source, loader)
        self._loader = loader
        # The working folder may change before it is run.
        self._source = (
            str(Path(source).absolute()) if isinstance(source, str) and "://" not in source else source
        )
        self._overrides = overrides_of({f"standard_tomo.{name}": value for name, value in loader.items()})
        self.shape, dtype = self._opened.shape_and_type()
        self.dtype = np.dtype(dtype)
        self.angles = np.degrees(self._opened.radians()) if isinstance(source, str) else np.array(source[3])
        self.angles.flags.writeable = False
        self.metadata = self._opened.description()
        for message in self.metadata["warnings"]:
            warn(message)

    def projection(self, index: int) -> NDArray[Any]:
        """Read one projection, of (rows, columns), without any correction by the flats."""
        with engine_call():
            return self._opened.slice(0, place_in(index, self.shape[0], "projection"))[0]  # type: ignore[no-any-return]

    def sinogram(self, row: int) -> NDArray[Any]:
        """Read one sinogram, of (angles, columns), without any correction by the flats."""
        with engine_call():
            return self._opened.slice(1, place_in(row, self.shape[1], "row"))[:, 0]

    def __getstate__(self) -> tuple[Source, dict[str, Any]]:
        return self._source, self._loader

    def __setstate__(self, state: tuple[Source, dict[str, Any]]) -> None:
        self._open(*state)

    def __repr__(self) -> str:
        place = self._source if isinstance(self._source, str) else "in memory"
        return f"<sinoflow.Scan {place}: {' x '.join(map(str, self.shape))} {self.dtype}>"

    def _repr_html_(self) -> str:
        views, rows, columns = self.shape
        facts = {
            "Scan": self._source if isinstance(self._source, str) else "in memory",
            "Projections": f"{views} of {rows} x {columns}, {self.metadata['type']}",
            "Angles": f"{self.angles.min():g} to {self.angles.max():g} degrees",
            "Flats and darks": f"{self.metadata['flats']} and {self.metadata['darks']}",
        }
        with engine_call():
            sinogram = self._opened.thinned_sinogram(rows // 2, _html.PICTURE_SIDE)[:, 0]
        return (
            _html.table(facts)
            + _html.figure(self.projection(0), "The first projection")
            + _html.figure(sinogram, f"The sinogram of row {rows // 2}")
        )


def open(path: PathLike, **loader: object) -> Scan:
    """Open a scan, and read no pixels yet.

    The keywords are the parameters of the loader `standard_tomo`, such as `preview`. In a run of this scan
    they replace those of the pipeline's loader.
    """
    scan = Scan.__new__(Scan)
    scan._open(path_text(path, "path"), {name: plain(value, repr(name)) for name, value in loader.items()})
    return scan


def arrays_of(
    data: NDArray[Any], degrees: list[float], flats: ArrayLike | None, darks: ArrayLike | None
) -> Source:
    def references(given: ArrayLike | None, name: str) -> NDArray[Any] | None:
        return None if given is None else frames_of(given, name, may_be_one=True)

    return data, references(darks, "darks"), references(flats, "flats"), degrees


def place_in(index: int, length: int, noun: str) -> int:
    """A negative index counts from the end."""
    if not -length <= operator.index(index) < length:
        raise IndexError(f"there is no {noun} {index}: they are 0 to {length - 1}")
    return operator.index(index) % length
