"""`inspect`, on scans that h5py and tifffile wrote."""

import json

import h5py
import numpy as np
import pytest
import tifffile


def test_inspect_describes_a_scan(sinoflow, tmp_path):
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        file.create_dataset(
            "exchange/data", data=np.ones((5, 4, 6), ">i4"), chunks=(1, 2, 6), compression="gzip"
        )
        file["exchange/data_white"] = np.ones((3, 4, 6), "u2")
        file["exchange/theta"] = np.linspace(-np.pi / 2, np.pi / 2, 5)
        file["exchange/theta"].attrs["units"] = "rad"
    found = json.loads(sinoflow("inspect", "scan.h5", "--json").stdout)
    assert (found["format"], found["convention"], found["type"]) == ("HDF5", "DXchange", "big-endian int32")
    assert (found["shape"], found["chunks"], found["compression"]) == ([5, 4, 6], [1, 2, 6], ["deflate"])
    assert (found["projections"], found["darks"], found["flats"]) == (5, 0, 3)
    assert found["angles"] == {"min_degrees": -90, "max_degrees": 90, "unit": "radians"}
    assert ["darks" in warning for warning in found["warnings"]] == [True]
    assert "-90 to 90 degrees" in sinoflow("inspect", "scan.h5").stdout


@pytest.mark.parametrize("name", ["bare.h5", "pages.tif"])
def test_inspect_gives_a_loader_step_that_works(sinoflow, tmp_path, name):
    frames = np.ones((7, 5, 6), "u2")
    tifffile.imwrite(tmp_path / "pages.tif", frames, photometric="minisblack")
    with h5py.File(tmp_path / "bare.h5", "w") as file:
        file["a small one"] = frames[:2]
        file["odd: name/#frames"] = frames
    text = sinoflow("inspect", name).stdout
    (tmp_path / "pasted.yaml").write_text(text[text.index("- method:") :].replace("REQUIRED", "180"))
    assert "7 x 5 x 6" in sinoflow("plan", name, "pasted.yaml").stdout


def test_inspect_proposes_the_keys_and_angles_that_fit_the_frames(sinoflow, tmp_path):
    with h5py.File(tmp_path / "bare.h5", "w") as file:
        file["camera/data"] = np.ones((7, 5, 6), "u2")
        file["aside/image_key"] = file["aside/theta"] = [0, 0]
        file["instrument/camera/image_key"] = [2, 1, 1, 0, 0, 0, 0]
        file["stage/Theta/value"] = [0, 0, 0, 0, 60, 120, 180]
    (tmp_path / "pasted.yaml").write_text(
        json.loads(sinoflow("inspect", "bare.h5", "--json").stdout)["loader_step"]
    )
    done = sinoflow("plan", "bare.h5", "pasted.yaml")
    assert "4 x 5 x 6" in done.stdout
    assert "/stage/Theta/value" in (tmp_path / "pasted.yaml").read_text()


def test_inspect_fails_on_a_damaged_file(sinoflow, phantom, tmp_path):
    phantom(40, 6, 64)
    (tmp_path / "cut.nxs").write_bytes((tmp_path / "scan.nxs").read_bytes()[:9000])
    assert "truncated" in sinoflow("inspect", "cut.nxs", status=1).stderr
