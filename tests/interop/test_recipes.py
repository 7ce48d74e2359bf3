"""The commands of docs/recipes.md, on scans of analytic balls."""

import numpy as np
import pytest
import tifffile
import zarr
from balls import DARK, FLAT, counts_of, error_of, some_balls, truth, volume_in, write_nxtomo
from support import ROOT, names_in, run_examples

BALLS = some_balls(count=40, radius=40, heights=(0, 40))
LATER = some_balls(seed=2, count=40, radius=40, heights=(0, 40))
DEGREES = np.arange(180.0)


def counts(balls=BALLS, degrees=DEGREES, rows=range(24)):
    return counts_of(balls, degrees, rows, 96, 50.25)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    for name in ["images", "inbox"]:
        (folder / name).mkdir()
    for name in ["scan.nxs", "top.nxs", "inbox/first.nxs"]:
        write_nxtomo(folder / name, counts(), DEGREES, pixel_um=2, height_mm=0)
    write_nxtomo(folder / "bottom.nxs", counts(rows=range(16, 40)), DEGREES, pixel_um=2, height_mm=0.032)
    write_nxtomo(folder / "long.nxs", np.r_[counts(), counts(LATER, DEGREES + 180)], np.arange(360.0))
    for view, frame in enumerate(counts()):
        tifffile.imwrite(folder / f"images/p_{view:03}.tif", frame)
    for name, level in [("air", FLAT), ("off", DARK)]:
        tifffile.imwrite(folder / f"images/{name}_0.tif", np.full((24, 96), level, "u2"))
    (folder / "log.csv").write_text("time,stage\n" + "".join(f"{2 * angle},{angle}\n" for angle in DEGREES))
    run_examples(ROOT / "docs/recipes.md", folder)
    return folder


@pytest.mark.parametrize("run", ["out/whole", "out/images", "out/live", "visit/first", "out/melting/0000"])
def test_a_run_shows_the_balls(folder, run):
    assert error_of(volume_in(folder / run), truth(BALLS, range(24), 96)) < 0.1


def test_less_than_the_whole(folder):
    assert error_of(volume_in(folder / "out/quick"), 2 * truth(BALLS, np.arange(12) * 2 + 0.5, 48, 2)) < 0.13
    assert (
        error_of(volume_in(folder / "out/detail"), truth(BALLS, range(8, 16), 96)[:, 30:62, 20:84] * 5e3)
        < 0.1
    )
    assert len(list(folder.glob("out/white/images_sweep_reconstruct*/*.tif"))) == 3


def test_volumes_that_are_written_again(folder):
    assert tifffile.imread(folder / "small.tif").shape == (12, 48, 48)
    np.testing.assert_array_equal(
        zarr.open(folder / "volume.zarr")["0"][...], volume_in(folder / "out/whole")
    )
    assert error_of(tifffile.imread(folder / "tall.tif"), truth(BALLS, range(40), 96)) < 0.1
    assert [name for name in names_in(folder) if "melting" in name] == ["melting_0.tif", "melting_1.tif"]
    later = tifffile.imread(folder / "melting_1.tif")
    assert np.corrcoef(later.ravel(), truth(LATER, range(24), 96).ravel())[0, 1] > 0.98
