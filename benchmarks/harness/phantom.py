"""Compare a reconstruction with the object that a synthetic scan describes in /entry/phantom."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Slices are compared as means over squares, this many to the detector's width, so that noise and rings fade.
SQUARES_ACROSS = 160
LEAST_SQUARE_SIDE = 5
# Of the object's radius. Its edge is left out, as any slice with a bright disc would match that.
COMPARED_RADIUS = 0.9
LEAST_CORRELATION = 0.92
# The methods' grey values differ from the truth by factors of 1 to 1.9; see docs/methods.md.
GAINS = (0.8, 2.2)
# A phase filter blurs the object and has grey values of its own. The best of these lengths in pixels counts.
BLUR_LENGTHS = (4, 8, 16, 32, 64)
BLUR_LAYERS = 32
LEAST_CORRELATION_IF_BLURRED = 0.85


@dataclass
class Likeness:
    row: int
    correlation: float
    gain: float
    blurred: bool

    @property
    def is_right(self) -> bool:
        if self.blurred:
            return self.correlation >= LEAST_CORRELATION_IF_BLURRED
        return self.correlation >= LEAST_CORRELATION and GAINS[0] <= self.gain <= GAINS[1]


def worst_of(found: Iterable[Likeness]) -> Likeness:
    return min(found, key=lambda each: (each.is_right, each.correlation))


class Phantom:
    """A sum of ellipsoids with round horizontal cuts. Lengths are in pixels; y grows down a slice."""

    def __init__(self, scan: Path) -> None:
        with h5py.File(scan) as file:
            if "entry/phantom" not in file:
                raise SystemExit(f"error: {scan} has no /entry/phantom to check volumes with; use --no-check")
            truth = file["entry/phantom"]
            _, self.rows, self.columns = file["entry/data/data"].shape
            if "spheres" in truth:
                x, y, z, radius, attenuation = truth["spheres"][()].T
                cylinder = [0, 0, 0, truth["cylinder_radius"][()], np.inf, truth["cylinder_mu"][()]]
                self.bodies = np.vstack([cylinder, np.column_stack([x, -y, z, radius, radius, attenuation])])
            else:
                names = ["x", "y", "row", "radius", "half_height", "attenuation"]
                self.bodies = np.column_stack([truth[name][()] for name in names])
        self.reach = COMPARED_RADIUS * self.bodies[:, 3].max()

    def cut(self, row: float, places: Floats) -> Floats:
        image = np.zeros((len(places), len(places)))
        for x, y, z, radius, half_height, attenuation in self.bodies:
            squared_radius = radius**2 * (1 - ((row - z) / half_height) ** 2)
            down, across = (places - y) ** 2, (places - x) ** 2
            box = np.ix_(down < squared_radius, across < squared_radius)
            image[box] += attenuation * (down[box[0]] + across[box[1]] < squared_radius)
        return image

    def blurred_cut(self, row: int, places: Floats, length: float) -> Floats:
        """The object through Paganin's filter, 1 / (1 + (length k)^2), in all three directions."""
        step, rise = places[1] - places[0], length / 3
        margin = int(5 * length / step) + 1
        wider = places[0] + step * np.arange(-margin, len(places) + margin)
        # The detector's first and last rows go on for ever.
        rows = np.clip(row + rise * np.fft.fftfreq(BLUR_LAYERS, 1 / BLUR_LAYERS), 0, self.rows - 1)
        spectrum = np.fft.fftn([self.cut(each, wider) for each in rows])
        up, across = np.fft.fftfreq(BLUR_LAYERS, rise) ** 2, np.fft.fftfreq(len(wider), step) ** 2
        spectrum /= 1 + (2 * np.pi * length) ** 2 * (up[:, None, None] + across[:, None] + across)
        return np.fft.ifft2(spectrum.mean(axis=0)).real[margin:-margin, margin:-margin]

    def likeness(self, image: Floats, row: int, blurred: bool) -> Likeness:
        places = np.arange(len(image), dtype=np.float64) - (len(image) - 1) / 2
        inside = np.hypot(places, places[:, None]) < self.reach
        side = max(LEAST_SQUARE_SIDE, self.columns // SQUARES_ACROSS)
        compared = square_means(inside.astype(float), side) == 1
        found = square_means(image, side)[compared]
        if not (np.isfinite(image).all() and found.var() > 0):
            return Likeness(row, 0, 0, blurred)
        truths = [square_means(self.cut(row, places), side)]
        if blurred:
            middles = places[::side][: len(compared)] + (side - 1) / 2
            truths += [self.blurred_cut(row, middles, length) for length in BLUR_LENGTHS]
        correlation, spread = max(
            (np.corrcoef(each[compared], found)[0, 1], each[compared].std()) for each in truths
        )
        return Likeness(row, correlation, correlation * found.std() / spread, blurred)

    def telling_rows(self, side: int) -> list[int]:
        """In each third of the rows, the one with the most detail in view. Some have none to compare."""
        x, y, z, radius, half_height, attenuation = self.bodies.T
        in_view = (np.hypot(x, y) + radius < self.reach) & (np.maximum(abs(x), abs(y)) < side / 2)
        areas = radius**2 * np.maximum(0, 1 - ((np.arange(self.rows)[:, None] - z) / half_height) ** 2)
        detail = areas @ (in_view * attenuation**2)
        thirds = np.array_split(np.arange(self.rows), min(3, self.rows))
        return [int(third[detail[third].argmax()]) for third in thirds]

    def check(self, volume: Path, blurred: bool) -> Likeness:
        """The worst of three slices of a saved result."""
        with h5py.File(volume) as file:
            data = file["data"]
            if data.shape != (len(data), self.rows, len(data)):
                raise SystemExit(f"error: {volume.name} is {data.shape}, not {self.rows} square slices")
            rows = self.telling_rows(len(data))
            return worst_of(self.likeness(data[:, row].astype(float), row, blurred) for row in rows)


def square_means(image: Floats, side: int) -> Floats:
    count = len(image) // side
    return np.asarray(
        image[: count * side, : count * side].reshape(count, side, count, side).mean(axis=(1, 3))
    )
