"""Random scans of an analytic sample, with the faults that ordinary scans have."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import h5py  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

GOLDEN = (np.sqrt(5) - 1) / 2
DARK = 100
# The true span, and the one that the file states.
WRONG_SPANS = [(360, 180), (180, 360), (200, 180), (270, 180), (160, 180), (180, 200), (330, 360)]


@dataclass
class HardScan:
    seed: int
    rows: int
    columns: int
    # In the order in which they were taken, as they were and as the file has them.
    degrees: Floats
    stated_degrees: Floats
    axis: float
    tilt: float
    # x, y, row, radius, half height and attenuation of ellipsoids with round cuts.
    bodies: Floats
    sample_rows: range
    photons: float
    stripes: float = 0
    zingers: float = 0
    # The share of the beam in each view that has lost some.
    dimmed: dict[int, float] = field(default_factory=dict)
    # In words.
    traits: list[str] = field(default_factory=list)

    @property
    def has_findable_axis(self) -> bool:
        """Not so for a short scan of a sample that leaves the view: no view has an opposite or a mass."""
        return not ({"wrong span", "empty"} & set(self.traits) or {"short", "wide"} <= set(self.traits))

    def twin(self) -> "HardScan":
        """The same sample, views and noise: upright, in order, with a clean detector and true angles."""
        degrees = np.sort(np.delete(self.degrees, list(self.dimmed)))
        return replace(self, degrees=degrees, stated_degrees=degrees, tilt=0, stripes=0, zingers=0, dimmed={})

    def cut(self, row: int, side: int) -> Floats:
        """The true slice, with the axis on voxel (side // 2, side // 2)."""
        places = (np.arange(2 * side) - 0.5) / 2 - side // 2
        image = np.zeros((2 * side, 2 * side))
        for x, y, z, radius, half_height, attenuation in self.bodies:
            squared = radius**2 * (1 - ((row - z) / half_height) ** 2)
            image += attenuation * ((places - x) ** 2 + (places[:, None] - y) ** 2 < squared)
        return np.asarray(image.reshape(side, 2, side, 2).mean(axis=(1, 3)))

    def line_integrals(self) -> Floats:
        cos, sin = np.cos(np.radians(self.tilt)), np.sin(np.radians(self.tilt))
        across = (np.arange(2 * self.columns) - 0.5) / 2 - self.axis
        down = np.arange(self.rows)[:, None] - self.rows // 2
        offset = (across * cos - down * sin).astype(np.float32)
        height = (across * sin + down * cos + self.rows // 2).astype(np.float32)
        angle = np.radians(self.degrees)[:, None, None]
        total = np.zeros((len(angle), self.rows, 2 * self.columns), np.float32)
        for x, y, z, radius, half_height, attenuation in self.bodies:
            squared = (radius**2 * (1 - ((height - z) / half_height) ** 2)).astype(np.float32)
            rows = np.flatnonzero((squared > 0).any(axis=1))
            place = (x * np.cos(angle) - y * np.sin(angle)).astype(np.float32)
            chord = np.sqrt(np.maximum(squared[rows] - (offset[rows] - place) ** 2, 0))
            total[:, rows] += np.float32(2 * attenuation) * chord
        return np.asarray((total[..., ::2] + total[..., 1::2]) / 2, float)

    def write(self, path: Path) -> None:
        random = np.random.default_rng([self.seed, 1])
        shape = (self.rows, self.columns)
        beam = (
            self.photons
            * np.exp(-0.2 * np.linspace(-1, 1, self.columns) ** 2)
            * random.normal(1, 0.02, shape)
        )
        # Gains that have changed since the flats.
        gains = 1 + self.stripes * random.normal(size=shape) * np.where(random.random(shape) < 0.04, 1, 0.1)
        counts = beam * gains * np.exp(-self.line_integrals())
        for view, share in self.dimmed.items():
            counts[view] *= share
        counts += np.sqrt(counts + 4) * random.standard_normal(counts.shape, np.float32)
        counts[random.random(counts.shape, np.float32) < self.zingers] += 2 * self.photons
        with h5py.File(path, "w") as file:
            file["exchange/data"] = np.clip(np.rint(counts + DARK), 1, 65535).astype("u2")
            flats = beam + np.sqrt(beam) * random.normal(size=(9, *shape))
            file["exchange/data_white"] = np.rint(flats + DARK).astype("u2")
            file["exchange/data_dark"] = np.rint(random.normal(DARK, 2, (5, *shape))).astype("u2")
            file["exchange/theta"] = self.stated_degrees
            file["exchange/theta"].attrs["units"] = "degrees"


def random_angles(random: np.random.Generator, span: float, traits: list[str]) -> Floats:
    """From 0, as shares of the span."""
    count = int(random.integers(90, 240) * (1.5 if span > 300 else 1))
    even = np.linspace(0, 1, count, endpoint=random.random() < 0.5)
    order = str(
        random.choice(
            ["ascending", "descending", "golden", "there and back", "interlaced"], p=[0.5, 0.1, 0.2, 0.1, 0.1]
        )
    )
    traits.append(order)
    orders: dict[str, Floats] = {
        "ascending": even,
        "descending": even[::-1],
        "golden": np.arange(count) * GOLDEN % 1,
        "there and back": np.concatenate([even[::2], even[1::2][::-1]]),
        "interlaced": np.concatenate([even[start::4] for start in (0, 2, 1, 3)]),
    }
    return orders[order]


def random_bodies(
    random: np.random.Generator, radius: float, off_axis: float, rows: range, is_tall: bool
) -> Floats:
    """A cylinder, or nothing, with grains and pores in it."""
    bearing = random.uniform(0, 2 * np.pi)
    x, y = off_axis * np.cos(bearing), off_axis * np.sin(bearing)
    attenuation = np.exp(random.uniform(np.log(0.3), np.log(1.6))) / (2 * radius)
    middle, height = (rows.start + rows.stop - 1) / 2, len(rows)
    has_matrix = random.random() < 0.85
    bodies = [[x, y, middle, radius, 1e6 if is_tall else height / 2 + 0.5, attenuation * has_matrix]]
    for _ in range(int(random.integers(5, 14) * max(1, height / 12))):
        size = max(1.5, radius * random.uniform(0.04, 0.2))
        reach, bearing = (radius * 0.9 - size) * np.sqrt(random.random()), random.uniform(0, 2 * np.pi)
        row = random.uniform(rows.start, rows.stop - 1)
        half_height = max(size, 3) if is_tall else min(row - rows.start, rows.stop - 1 - row) + 1
        contrast = -0.7 if has_matrix and random.random() < 0.3 else random.uniform(0.7, 3)
        bodies.append(
            [
                x + reach * np.cos(bearing),
                y + reach * np.sin(bearing),
                row,
                size,
                half_height,
                attenuation * contrast,
            ]
        )
    return np.array(bodies)


def random_dimming(random: np.random.Generator, degrees: Floats, traits: list[str]) -> dict[int, float]:
    kind = str(random.choice(["", "blank", "blocked"], p=[0.65, 0.23, 0.12]))
    if not kind:
        return {}
    traits.append(kind)
    if kind == "blank":
        first = int(random.choice([0, len(degrees) - 3, *random.integers(len(degrees) - 3, size=4)]))
        return dict.fromkeys(range(first, first + int(random.integers(1, 4))), 0.0)
    start = random.uniform(np.min(degrees) + 20, np.max(degrees) - 35)
    views = np.flatnonzero((degrees > start) & (degrees < start + random.uniform(5, 15)))
    return dict.fromkeys(views.tolist(), float(random.uniform(0.001, 0.03)))


def random_scan(seed: int) -> HardScan:
    random = np.random.default_rng(seed)
    columns = int(random.integers(64, 200))
    turn = str(
        random.choice(
            ["half", "full", "offset", "short", "long", "wrong span", "empty"],
            p=[0.36, 0.14, 0.14, 0.14, 0.1, 0.1, 0.02],
        )
    )
    traits = [turn]
    spans = {"full": 360, "offset": 360, "short": random.uniform(135, 172), "long": random.uniform(190, 300)}
    span = stated = spans.get(turn, 180)
    if turn == "wrong span":
        span, stated = WRONG_SPANS[random.integers(len(WRONG_SPANS))]
        traits.append(f"{span} as {stated}")
    shares, start = random_angles(random, span, traits), random.choice([0, 0, -90, 37.0])

    is_tilted = random.random() < 0.25
    rows = int(random.integers(32, 64) if is_tilted else random.choice([1, 2, 3, 6, 14, 24]))
    tilt = float(random.choice([-1, 1]) * np.exp(random.uniform(np.log(0.3), np.log(5)))) if is_tilted else 0
    sample_rows = range(rows)
    if rows >= 14 and not is_tilted and random.random() < 0.5:
        first = int(random.choice([0, rows - 4]))
        sample_rows = range(first, first + 4)
        traits.append("few rows")
    traits += ["tilted"] * is_tilted

    from_edge = columns * (random.uniform(0.08, 0.3) if turn == "offset" else random.uniform(0.35, 0.5))
    axis = from_edge if random.random() < 0.5 else columns - 1 - from_edge
    seen = (columns - 1 - from_edge if turn == "offset" else from_edge) - abs(
        np.tan(np.radians(tilt))
    ) * rows / 2
    width = str(random.choice(["fits", "small", "wide"], p=[0.55, 0.2, 0.25]))
    traits.append(width)
    reach = (
        seen
        * {
            "fits": random.uniform(0.7, 0.92),
            "small": random.uniform(0.5, 0.9),
            "wide": random.uniform(1.1, 1.8),
        }[width]
    )
    off_axis = reach * (random.uniform(0.3, 0.6) if width == "small" else random.uniform(0, 0.15))
    bodies = random_bodies(random, reach - off_axis, off_axis, sample_rows, len(sample_rows) == rows)
    if turn == "empty":
        bodies[:, 5] = 0

    photons = float(np.exp(random.uniform(np.log(1500), np.log(20000))))
    stripes = float(random.choice([0, 0.02, 0.05], p=[0.6, 0.25, 0.15]))
    zingers = float(random.choice([0, 0.002], p=[0.8, 0.2]))
    traits += ["stripes"] * (stripes > 0) + ["zingers"] * (zingers > 0) + ["noisy"] * (photons < 3000)
    degrees = start + span * shares
    dimmed = random_dimming(random, degrees, traits)
    return HardScan(
        seed,
        rows,
        columns,
        degrees,
        start + stated * shares,
        axis,
        tilt,
        bodies,
        sample_rows,
        photons,
        stripes,
        zingers,
        dimmed,
        traits,
    )
