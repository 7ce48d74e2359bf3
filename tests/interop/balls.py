"""Scans of balls in a cylinder, whose projections and slices are known exactly."""

import h5py
import numpy as np

FLAT, DARK = 20100, 100


def some_balls(seed=1, count=14, radius=24, heights=(0, 16)):
    """As x, y, z, radius and attenuation per pixel. z is a row of the detector."""
    random = np.random.default_rng(seed)
    reach, turn = 0.7 * radius * np.sqrt(random.random(count)), random.random(count) * 2 * np.pi
    sizes = random.uniform(0.12, 0.25, count) * radius
    places = zip(reach * np.cos(turn), reach * np.sin(turn), random.uniform(*heights, count), strict=True)
    return [
        (0, 0, None, radius, 0.4 / radius),
        *((*at, r, 0.6 / radius) for at, r in zip(places, sizes, strict=True)),
    ]


def squared_radii(ball, rows):
    _, _, z, radius, _ = ball
    return (
        radius**2 - (np.asarray(rows, float) - z) ** 2 if z is not None else np.full(len(rows), radius**2.0)
    )


def integrals(balls, degrees, rows, columns, axis):
    """Return (angles, rows, columns). `rows` are heights in the sample."""
    angle, offsets = np.radians(degrees)[:, None, None], np.arange(columns) - axis
    total = 0
    for ball in balls:
        x, y, _, _, mu = ball
        across = offsets - x * np.cos(angle) + y * np.sin(angle)
        total = total + 2 * mu * np.sqrt(np.maximum(squared_radii(ball, rows)[:, None] - across**2, 0))
    return total


def counts_of(*scan):
    return np.round(DARK + (FLAT - DARK) * np.exp(-integrals(*scan))).astype("u2")


def truth(balls, rows, side, step=1):
    """Return (z, y, x), with the axis on voxel side // 2 and `step` pixels from one voxel to the next."""
    fine = ((np.arange(side) - side // 2)[:, None] + np.array([-1, 0, 1]) / 3).ravel() * step
    total = 0
    for ball in balls:
        x, y, _, _, mu = ball
        total = total + mu * (
            (fine - x) ** 2 + (fine[:, None] - y) ** 2 < squared_radii(ball, rows)[:, None, None]
        )
    return total.reshape(len(rows), side, 3, side, 3).mean((2, 4))


def error_of(volume, expected):
    assert volume.shape == expected.shape
    return np.linalg.norm(volume - expected) / np.linalg.norm(expected)


def volume_in(folder, name="volume-sinoflow-reconstruct.h5"):
    with h5py.File(folder / name) as file:
        return file["data"][...].swapaxes(0, 1)


def with_references(counts, degrees):
    """Return frames, keys and angles, with two darks and two flats in front."""
    references = np.repeat([DARK, FLAT], 2)[:, None, None] * np.ones(counts.shape[1:])
    keys = np.r_[2, 2, 1, 1, np.zeros(len(counts), int)]
    return np.concatenate([references, counts]).astype(counts.dtype), keys, np.r_[np.zeros(4), degrees]


def lay_out_nxtomo(file, frames, keys, degrees, **storage):
    """The three datasets can grow."""
    file["entry/definition"] = "NXtomo"
    names = ["data/data", "instrument/detector/image_key", "data/rotation_angle"]
    made = [
        file.create_dataset(
            f"entry/{name}",
            data=values,
            maxshape=(None, *values.shape[1:]),
            chunks=(1, *values.shape[1:]) if values.ndim == 3 else (256,),
            **(storage if values.ndim == 3 else {}),
        )
        for name, values in zip(names, [frames, keys, degrees], strict=True)
    ]
    made[2].attrs["units"] = "degrees"
    return made


def write_nxtomo(path, counts, degrees, pixel_um=None, height_mm=None, **storage):
    with h5py.File(path, "w") as file:
        lay_out_nxtomo(file, *with_references(counts, degrees), **storage)
        for name, value, unit in [("x_pixel_size", pixel_um, "um"), ("y_translation", height_mm, "mm")]:
            if value is not None:
                file[f"entry/sample/{name}"] = value
                file[f"entry/sample/{name}"].attrs["units"] = unit
