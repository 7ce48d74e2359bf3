"""What `plan` and `run` return."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _html
from ._core import Error, SavedVolume, format_size
from ._process import engine_call
from ._scan import place_in


class Plan(dict[str, Any]):
    """The keys of `sinoflow plan --json`. It prints as the command's text."""

    def __init__(self, values: dict[str, Any], text: str) -> None:
        super().__init__(values)
        self._text = text

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        sizes = {
            f"Section {number}, by {section['pattern']}": section["peak_leased_bytes"]
            for number, section in enumerate(self["sections"], 1)
        }
        sizes |= {"The peak, with the libraries": self["peak_bytes"], "The budget": self["budget_bytes"]}
        return _html.bars(sizes) + _html.preformatted(self._text)


class Volume:
    """A saved volume of (z, y, x). Indexing reads only the slices that it names, and gives an array."""

    ndim = 3

    def __init__(self, path: Path) -> None:
        self.path = path
        with engine_call():
            self._saved = SavedVolume(str(path))
        (height, slices, width), dtype = self._saved.shape_and_type()
        self.shape = (slices, height, width)
        self.dtype = np.dtype(dtype)

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return map(self._slice, range(len(self)))

    def __getitem__(self, key: object) -> Any:  # noqa: ANN401
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        if not all(_is_basic(each) for each in rest) or first is None or isinstance(first, bool):
            raise IndexError("index a saved volume with integers and slices, and z also with a list")
        if first is Ellipsis and len(rest) == self.ndim:
            first, *rest = rest
        elif first is Ellipsis:
            first, rest = slice(None), [Ellipsis, *rest]
        if isinstance(first, int | np.integer):
            whole = self._slice(place_in(int(first), len(self), "slice"))
            return whole[tuple(rest)].copy() if rest else whole
        chosen = np.arange(len(self))[first]
        part = np.broadcast_to(0, self.shape[1:])[tuple(rest)].shape
        result = np.empty((*chosen.shape, *part), self.dtype)
        for place, index in np.ndenumerate(chosen):
            result[place] = self._slice(int(index))[tuple(rest)]
        return result

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a saved volume must be read, which is a copy")
        return np.asarray(self._read(0, len(self)), dtype)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Volume, (self.path,)

    def __repr__(self) -> str:
        return f"<sinoflow.Volume {self.path}: {' x '.join(map(str, self.shape))} {self.dtype}>"

    def _repr_html_(self) -> str:
        return _html.figure(self[len(self) // 2], f"Slice {len(self) // 2} of {len(self)}")

    def _slice(self, index: int) -> NDArray[Any]:
        return self._read(index, index + 1)[0]  # type: ignore[no-any-return]

    def _read(self, start: int, stop: int) -> NDArray[Any]:
        with engine_call():
            return self._saved.read(start, stop).swapaxes(0, 1)


def _is_basic(index: object) -> bool:
    return index is Ellipsis or (isinstance(index, int | np.integer | slice) and not isinstance(index, bool))


class Run:
    """A run that has finished."""

    folder: Path
    """The run folder."""
    report: dict[str, Any]
    """Its report.json; of a series, that of the last volume."""
    series: list["Run"]
    """Of a series, the run of each volume."""

    def __init__(self, folder: str, volume: str | None, timings: str, parts: Sequence[str] = ()) -> None:
        self.folder = Path(folder).absolute()
        self.series = [Run(part, volume, "") for part in parts]
        last = self.series[-1].folder if parts else self.folder
        self.report = json.loads((last / "report.json").read_bytes())
        self._volume = None if volume is None or parts else Volume(self.folder / volume)
        print(timings, end="")

    @property
    def volume(self) -> Volume:
        """The last saved result that holds slices, which is usually the reconstruction."""
        if self.series:
            raise Error(f"the run in {self.folder} is a series\n  Each run of its 'series' has a volume.")
        if self._volume is None:
            raise Error(
                f"the run in {self.folder} has saved no volume\n"
                "  Give the reconstruction, or a later step, 'save_result: true'. A sweep saves only images."
            )
        return self._volume

    def __repr__(self) -> str:
        return f"<sinoflow.Run {self.folder}: {self.report['status']} in {self.report['seconds']:.1f} s>"

    def _repr_html_(self) -> str:
        report = self.report
        facts = {
            "Results": self.folder,
            "Time": f"{report['seconds']:.1f} s",
            "Memory": " of ".join(
                format_size(report[key]) for key in ("measured_peak_bytes", "budget_bytes")
            ),
        }
        if (axis := report["acquisition"]["axis"]) and axis["centre"] is not None:
            facts["Axis"] = f"column {axis['centre']:g}"
        facts |= {f"Warning {number}": line for number, line in enumerate(report["warnings"], 1)}
        return _html.table(facts) + ("" if self._volume is None else self._volume._repr_html_())
