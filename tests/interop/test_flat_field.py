"""sinoflow.methods.flat_field on scans with known defects, against the truth and against the plain method."""

import h5py
import numpy as np
import pytest
from support import LOADER, saved_in, saving, step

ROWS, COLUMNS = 5, 150
DARK = 100.0 + np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS) % 7
BEAM = 20000 + 3000 * np.cos(np.arange(COLUMNS) / 5) * np.ones((ROWS, 1))
KEYS = [2] * 3 + [1] * 5 + [0] * 12
PLAIN = step("httomolibgpu.prep.normalize.normalize")


def flat_field(**parameters):
    return step("sinoflow.methods.flat_field", **parameters)


class Scan:
    """A smooth object in a beam whose strength follows `drift(share of the time, share of the width)`."""

    def __init__(self, keys, drift=lambda time, place: 1):
        self.keys = np.array(keys)
        time = np.linspace(0, 1, len(keys))[:, None, None]
        place = np.linspace(0, 1, COLUMNS) * np.ones((ROWS, 1))
        attenuation = np.exp(-(((place - 0.3 - 0.4 * time) / 0.2) ** 2)) * (self.keys == 0)[:, None, None]
        self.frames = (
            DARK + BEAM * drift(time, place) * np.exp(-attenuation) * (self.keys != 2)[:, None, None]
        )
        self.truth = attenuation[self.keys == 0]


@pytest.fixture
def correct(run_pipeline, tmp_path):
    def run(scan, *steps, flags=()):
        with h5py.File(tmp_path / "scan.nxs", "w") as file:
            file["entry/definition"] = "NXtomo"
            file["entry/data/data"] = np.round(scan.frames).astype("u2")
            file["entry/data/rotation_angle"] = np.linspace(0, 180, len(scan.keys))
            file["entry/instrument/detector/image_key"] = scan.keys
        name = steps[-1]["method"]
        pipeline = [LOADER, *steps[:-1], saving(steps[-1]) | {"id": "last"}]
        run.warnings = run_pipeline("scan.nxs", pipeline, *flags, name=name).stderr
        return saved_in(tmp_path / name, "last-*.h5")

    return run


def largest_error(result, scan):
    return np.abs(result - scan.truth).max()


def test_a_beam_that_was_lost_gets_a_warning(correct):
    scan = Scan(KEYS)
    scan.frames[-1] = DARK
    correct(scan, flat_field())
    assert "over 1% of the values are no brighter than the dark" in correct.warnings


def test_pixels_outside_the_beam_are_dead_and_no_lost_beam(correct):
    scan = Scan(KEYS)
    scan.frames[:, :, :30] = DARK[:, :30]
    correct(scan, flat_field())
    assert "150 of 750 pixels are dead" in correct.warnings
    assert "no brighter" not in correct.warnings


def test_a_sound_scan_gives_what_the_plain_method_does(correct):
    scan = Scan(KEYS)
    assert np.array_equal(correct(scan, flat_field()), correct(scan, PLAIN))
    assert largest_error(-np.log(correct(scan, flat_field(minus_log=False))), scan) < 2e-4
    assert correct.warnings == ""


def test_the_median_ignores_zingers_in_darks_and_flats(correct):
    scan = Scan(KEYS)
    scan.frames[1, 2, 20:23] = scan.frames[4, 1:4, 70:74] = 65535
    assert largest_error(correct(scan, PLAIN), scan) > 0.2
    assert (
        largest_error(correct(scan, flat_field(references="median"), flags=["--max-memory", "least"]), scan)
        < 2e-4
    )


@pytest.mark.parametrize(
    ("keys", "drift", "bound"),
    [
        (KEYS + [1] * 4 + [2], lambda time, place: 1 - 0.4 * time * place, 2e-4),
        ([2] + ([1] * 2 + [0] * 6) * 8 + [1], lambda time, place: 1 + 0.2 * np.sin(4 * time + place), 8e-3),
        ([2] + [1, 0, 0] * 50 + [1], lambda time, place: 1 + 0.2 * np.sin(4 * time + place), 6e-3),
    ],
    ids=["before and after", "among", "more runs than are kept"],
)
def test_interpolated_flats_follow_a_drifting_beam(correct, keys, drift, bound):
    scan = Scan(keys, drift)
    plain = correct(scan, PLAIN)
    assert largest_error(plain, scan) > 0.1
    assert largest_error(correct(scan, flat_field()), scan) < bound
    assert np.array_equal(correct(scan, flat_field(interpolate=False)), plain)


def test_an_earlier_dezinger_cleans_every_run_of_flats(correct):
    scan = Scan([2, 1, *[0] * 8, 1], lambda time, place: 1 - 0.2 * time)
    scan.frames[0, 2, 9] = scan.frames[1, 2, 31] = scan.frames[-1, 3, 94] = 65535
    dezinger = step("tomopy.misc.corr.remove_outlier", dif=5000)
    assert largest_error(correct(scan, flat_field()), scan) > 0.5
    assert largest_error(correct(scan, dezinger, flat_field()), scan) < 0.01


def test_dead_pixels_are_repaired_from_their_neighbours(correct):
    scan = Scan(KEYS)
    scan.frames[:, 0, 0] = scan.frames[:, 4, -1] = 0
    scan.frames[:, 1, 62:66] = 65535
    scan.frames[:, 3, 40] = 100 + (scan.keys == 1)  # Noise has lifted its flat above its dark.
    assert largest_error(correct(scan, PLAIN), scan) > 0.5
    assert largest_error(correct(scan, flat_field()), scan) < 0.02
    assert correct.warnings == ""


def test_a_dead_row_is_blank_and_warned_of(correct):
    scan = Scan(KEYS)
    scan.frames[:, 2] = 0
    assert not correct(scan, flat_field())[:, 2].any()
    assert "1 row with no live pixel" in correct.warnings


def test_values_below_the_dark_have_a_finite_logarithm(correct):
    scan = Scan(KEYS)
    scan.frames[-1, 0, :2] = [0, DARK[0, 1]]
    assert correct(scan, flat_field())[-1, 0, :2] == pytest.approx(-np.log(1e-5))
    assert correct.warnings == ""


def test_without_flats_the_dark_is_only_subtracted(correct):
    scan = Scan([2] + [0] * 4)
    assert np.array_equal(correct(scan, flat_field(minus_log=False)), np.round(scan.frames[1:]) - DARK)
