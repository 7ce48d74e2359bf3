"""Each method on arrays."""

import importlib
import inspect
import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import sinoflow
import tifffile
from helpers import (
    FLAT_FIELD,
    LOADER,
    RECONSTRUCT,
    assert_same_bits,
    by_command,
    command,
    frames_in,
    write_scan,
)
from sinoflow import methods

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SCHEMA = json.loads(command("methods", "--format", "schema").stdout)
NAMES = [
    (rule["module_path"]["const"], rule["method"]["const"])
    for each in SCHEMA["items"]["allOf"]
    if "method" in (rule := each["if"]["properties"]) and rule["method"]["const"] != "standard_tomo"
]
# For what has no default, or none that suits a small scan.
VALUES = {
    "seam_blend_stitched_data": {"seam_index": 40, "overlap": 8},
    "distortion_correction_proj_discorpy": {"xcenter": 40.0, "ycenter": 5.0, "list_fact": [1, 1e-3]},
    "data_resampler": {"newshape": [31, 45], "axis": 1},
    "sino_360_to_180": {"overlap": 20},
    "find_center_360": {"win_width": 8},
    "pad": {"axis": 2, "npad": 3},
    "downsample": {"axis": 2},
    "upsample": {"axis": 1},
    "normalize_roi": {"roi": [0, 0, 4, 4]},
    "recon": {"algorithm": "gridrec"},
    "paganin_filter": {"pixel_size": 1.0, "energy": 20.0},
    "binary_thresholding": {"val_intensity": 0.6},
    "correct_beam_hardening": {"strength": 0.2},
    "remove_neg": {"val": 0.1},
    "circ_mask": {"axis": 0},
    "remove_outlier": {"dif": 0.05},
    "remove_outlier3d": {"dif": 0.05},
}


def function_of(module, name):
    return getattr(
        importlib.import_module(module if module == "sinoflow.methods" else f"sinoflow.methods.{module}"),
        name,
    )


@pytest.fixture(scope="module")
def transmission(phantom):
    """Floats of odd sizes that lie unaligned, with their angles."""
    arrays = frames_in(phantom(91, 11, 77))
    data = np.empty(91 * 11 * 77 + 1, np.float32)[1:].reshape(91, 11, 77)
    data[...] = arrays["projections"] / arrays["flats"].mean(axis=0)
    data.flags.writeable = False
    return data, arrays["angles"]


@pytest.mark.parametrize(
    ("module", "name"), [each for each in NAMES if not each[1].startswith(("save_to", "remove_ring"))]
)
def test_a_method_gives_the_bits_of_its_step(module, name, transmission):
    function = function_of(module, name)
    known = inspect.signature(function).parameters
    values = {key: value for key, value in VALUES.get(name, {}).items() if key in known}
    values |= {key: 2 for key in ("iterations", "regularisation_iterations") if key in known}
    data, angles = transmission
    inputs = {"angles": 2 * angles if "360" in name else angles}
    if module == "sinoflow.methods":
        own = {
            "paganin_filter": {"distance": 0.1},
            "sino_360_to_180": {"side": "left"},
            "reconstruct": {"algorithm": "tv"},
        }
        values |= own.get(name, {})
        if name == "find_center_360":
            data = np.concatenate([data[:-1], data[:, :, ::-1]])
            inputs, values = {"angles": np.linspace(0, 360, 181)}, {}
    if "flats" in known:
        inputs |= {"flats": 1 + data[:3] / 8, "darks": data[3:5] / 16}
    before = data.copy()
    result = function(data, **inputs, **values)
    assert_same_bits(data, before)

    step = {"method": name, "module_path": module, "id": "it", "parameters": values}
    path = write_scan("scan.h5", data, **inputs)
    if isinstance(result, np.ndarray):
        if name in ("data_reducer", "data_checker"):
            return assert_same_bits(result, data)
        expected = by_command(path, [LOADER, step | {"save_result": True}])
        return assert_same_bits(
            result, expected.swapaxes(0, 1) if "(z, y, x)" in function.__doc__ else expected
        )
    Path("steps.json").write_text(json.dumps([LOADER, step]))
    command("run", path, "steps.json", ".", "--output-folder-name=out")
    expected = json.loads(Path("out/report.json").read_text())["side_outputs"]["it"]
    expected.pop("left_out", None)
    assert result == (expected if len(expected) > 1 else expected.popitem()[1])


def test_results_agree_with_plain_numpy(transmission):
    data, _ = transmission
    np.testing.assert_allclose(methods.minus_log(data), -np.log(data), atol=1e-6)
    counts = (data * 200).astype(np.uint16)
    windows = np.lib.stride_tricks.sliding_window_view(counts, (3, 3, 3))
    assert_same_bits(
        methods.median_filter(counts)[1:-1, 1:-1, 1:-1], np.median(windows, axis=(3, 4, 5)).astype(np.uint16)
    )
    np.testing.assert_allclose(
        methods.downsample(data[:90], axis=0), (data[:90:2] + data[1::2]) / 2, rtol=1e-6
    )


@pytest.mark.parametrize(
    ("module", "name"), [each for each in NAMES if each[1] == "normalize" or "flat" in each[1]]
)
def test_each_correction_takes_the_flats_and_the_darks(module, name, transmission):
    data, _ = transmission
    function = function_of(module, name)
    linear = {"minus_log": False} if "minus_log" in inspect.signature(function).parameters else {}
    flat = np.full((11, 77), 900)
    np.testing.assert_allclose(function(100 + 800 * data, flat, flat - 800, **linear), data, rtol=1e-5)


def test_a_nan_in_an_array_is_interpolated_as_in_a_file(transmission):
    data, angles = transmission[0].copy(), transmission[1]
    data[90, 10, 30] = np.nan
    step = {"method": "median_filter", "module_path": "httomolibgpu.misc.corr", "save_result": True}
    with pytest.warns(UserWarning, match="NaN"):
        assert_same_bits(
            methods.median_filter(data), by_command(write_scan("scan.h5", data, angles), [LOADER, step])
        )
    assert np.isnan(data[90, 10, 30])


def test_rings_are_removed_from_a_volume_as_reconstruct_gives_it(scan):
    rings = {"method": "remove_ring", "module_path": "tomopy.misc.corr", "save_result": True}
    expected = by_command(scan, [LOADER, FLAT_FIELD, RECONSTRUCT | {"save_result": False}, rings])
    assert_same_bits(
        methods.remove_ring(sinoflow.reconstruct(scan, [FLAT_FIELD, RECONSTRUCT])), expected.swapaxes(0, 1)
    )


def test_an_exporter_writes_the_array_in_its_type():
    volume = np.random.default_rng(1).integers(0, 255, (3, 20, 30), np.uint8)
    done = methods.save_to_images(volume, "out", axis=0)
    assert_same_bits(
        np.stack([tifffile.imread(file) for file in sorted(done.folder.glob("*/*.tif"))]), volume
    )


def test_a_shared_name_is_ours_or_else_httomolibgpus():
    assert methods.paganin_filter.__module__ == "sinoflow.methods"
    assert methods.remove_all_stripe is methods.httomolibgpu.prep.stripe.remove_all_stripe
    assert methods.remove_all_stripe is not methods.tomopy.prep.stripe.remove_all_stripe
    assert {name for _, name in NAMES} <= set(methods.__all__)
    assert inspect.signature(methods.remove_all_stripe).parameters["snr"].default == 3
    assert "\nsnr\n" in inspect.getdoc(methods.remove_all_stripe)


def test_mistakes_are_refused(transmission):
    data, _ = transmission
    with pytest.raises(sinoflow.Error, match="^median_filter: 'kernel_size' is 4"):
        methods.median_filter(data, kernel_size=4)
    with pytest.raises(sinoflow.Error, match="needs the angles"):
        methods.reconstruct(data, None)
    with pytest.raises(sinoflow.Error, match="copied outside 'max_memory'"):
        methods.minus_log(list(data), max_memory="1G")
    with pytest.raises(TypeError, match="no keyword 'size'; it has kernel_size"):
        methods.median_filter(data, size=3)
    with pytest.raises(TypeError, match="no keyword 'flats'"):
        methods.minus_log(data, flats=data)


def test_a_type_checker_knows_the_interface():
    Path("user.py").write_text(
        "import numpy as np, sinoflow\n"
        "done = sinoflow.run('scan.nxs', 'fast', 'out', max_memory='2G', set={'reconstruct.center': 1.5})\n"
        "centre: float = sinoflow.methods.find_center_vo(done.volume[:])\n"
        "sinoflow.methods.tomopy.prep.stripe.remove_all_stripe(np.ones((2, 2, 2)), snr='3')\n"
        "sinoflow.reconstruct('scan.nxs', resume=True)\n"
    )
    found = command(
        "--strict",
        "user.py",
        program=[sys.executable, "-m", "mypy"],
        status=1,
        MYPYPATH=os.environ["PYTHONPATH"],
        PYTHONPATH="",
    )
    assert [line.split(": ")[0] for line in found.stdout.splitlines() if ": error:" in line] == [
        "user.py:4",
        "user.py:5",
    ], found.stdout
