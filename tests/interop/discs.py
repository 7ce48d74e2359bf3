"""Scans of upright cylinders, whose slices are discs and whose projections are known exactly."""

import h5py
import numpy as np

# As x, y, radius and attenuation per pixel, which adds up where they overlap.
DISCS = [(2, -3, 38, 0.01), (15, 10, 9, 0.02), (-18, -8, 7, -0.008)]
# Degrees, columns and the axis.
HALF_TURN = (np.linspace(0, 180, 121), 96, 49.5)
FULL_TURN = (np.arange(0, 360, 2.0), 96, 49.3)
OFFSET_TURN = (np.linspace(0, 360, 241), 60, 45.5)


def disc_integrals(discs, degrees, offsets):
    """Return the projections at `offsets` from the axis, which has a row for each of the detector."""
    angle = np.radians(degrees)[:, None, None]
    return sum(
        2 * mu * np.sqrt(np.maximum(r**2 - (offsets - x * np.cos(angle) + y * np.sin(angle)) ** 2, 0))
        for x, y, r, mu in discs
    )


def write_dxchange(path, counts, degrees, flat, dark=0):
    with h5py.File(path, "w") as file:
        file["exchange/data"] = counts.astype("u2")
        file["exchange/data_white"] = np.full((2, *counts.shape[1:]), flat, "u2")
        file["exchange/data_dark"] = np.full((2, *counts.shape[1:]), dark, "u2")
        file["exchange/theta"] = degrees
        file["exchange/theta"].attrs["units"] = "degrees"


def write_discs(path, degrees, columns, axis, discs=DISCS):
    offsets = np.tile(np.arange(columns) - axis, (3, 1))
    counts = 100 + 2e4 * np.exp(-disc_integrals(discs, degrees, offsets))
    write_dxchange(path, counts, degrees, flat=20100, dark=100)
