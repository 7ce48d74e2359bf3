"""Scans from files and from arrays."""

import json
import os
import shutil

import numpy as np
import pytest
import sinoflow
from helpers import assert_same_bits, by_command, command, frames_in, message_of, write_scan


def test_a_file_gives_what_h5py_reads_and_what_inspect_says(scan):
    opened, stored = sinoflow.open(scan), frames_in(scan)
    assert (opened.shape, opened.dtype) == ((91, 40, 97), np.uint16)
    np.testing.assert_allclose(opened.angles, stored["angles"], atol=1e-12)
    assert_same_bits(opened.projection(-2), stored["projections"][-2])
    assert_same_bits(opened.sinogram(7), stored["projections"][:, 7])
    assert opened.metadata == json.loads(command("inspect", scan, "--json").stdout)
    with pytest.raises(IndexError, match="no row 40"):
        opened.sinogram(40)


def test_compressed_frames_give_a_sinogram_and_pictures(scan):
    command("convert", scan, "scan.zarr")
    opened = sinoflow.open("scan.zarr")
    assert_same_bits(opened.sinogram(39), frames_in(scan)["projections"][:, 39])
    assert opened._repr_html_().count("data:image/png") == 2


def test_the_loaders_parameters_hold_in_a_run_from_another_folder(scan, monkeypatch):
    shutil.copy(scan, "near.nxs")
    opened = sinoflow.open("near.nxs", preview={"detector_y": {"start": np.int64(8), "stop": 30}})
    assert opened.shape == (91, 22, 97)
    expected = by_command(scan, "standard", "--set=loader.preview={detector_y: {start: 8, stop: 30}}")
    monkeypatch.chdir("command")
    assert_same_bits(sinoflow.reconstruct(opened), expected.swapaxes(0, 1))


def unaligned(array):
    memory = np.empty(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    memory[...] = array
    return memory


FORMS = {
    "as it is": lambda array: array,
    "Fortran order": np.asfortranarray,
    "sinogram order": lambda array: np.ascontiguousarray(array.swapaxes(0, 1)).swapaxes(0, 1),
    "negative strides": lambda array: np.flip(np.flip(array).copy()),
    "gaps": lambda array: np.repeat(array, 2, axis=2)[:, :, ::2],
    "unaligned": unaligned,
    **{
        name: lambda array, name=name: array.astype(name)
        for name in (">u2", "i4", "u4", "i8", "f4", "f8", ">f8")
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_arrays_of_any_form_give_the_bits_of_the_same_values_in_a_file(scan, form):
    arrays = {
        name: FORMS[form](array) if array.ndim == 3 else array for name, array in frames_in(scan).items()
    }
    expected = by_command(write_scan("same.h5", **arrays), "standard")
    assert_same_bits(sinoflow.reconstruct(sinoflow.Scan(**arrays)), expected.swapaxes(0, 1))


@pytest.mark.parametrize("dtype", ["bool", "u1", "i1", "f2"])
def test_small_types_are_read_exactly(dtype):
    values = np.random.default_rng(1).integers(-100, 100, (5, 4, 1100)).astype(dtype)
    np.testing.assert_array_equal(sinoflow.Scan(values, np.arange(5) * 36).sinogram(2), values[:, 2])


def test_arrays_are_not_copied_and_gaps_of_a_counting_detector_are_filled():
    counts = np.full((3, 2, 5), 100, np.uint32)
    held = sinoflow.Scan(counts, angles=[0, 60, 120])
    counts[1, 0] = 10, 20, 2**32 - 1, 40, 50
    assert held.projection(1)[0].tolist() == [10, 20, 30, 40, 50]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"angles": np.linspace(0, np.pi, 91)}, "np.degrees"),
        ({"angles": np.linspace(0, 4 * np.pi, 91)}, "np.degrees"),
        ({"angles": np.arange(40)}, "40 angles for 91 projections"),
        ({"angles": np.full(91, np.nan)}, "not a finite number"),
        ({"flats": np.ones((40, 96))}, "the flats are 40 x 96"),
        ({"darks": np.ones((0, 40, 97))}, "the darks are empty"),
        ({"projections": np.ones((91, 97))}, r"array\[:, None\]"),
        ({"projections": np.ones((91, 40, 97), complex)}, "complex128"),
        ({"projections": np.ones((91, 40, 97), np.longdouble)}, "float128"),
        ({"projections": np.ma.masked_equal(np.ones((91, 40, 97)), 1)}, "masked"),
    ],
)
def test_wrong_arrays_are_refused_with_the_cause(scan, change, cause):
    with pytest.raises(sinoflow.Error, match=cause):
        sinoflow.Scan(**frames_in(scan) | change)


def test_a_refusal_has_the_commands_message_and_any_name_survives(scan):
    with pytest.raises(sinoflow.Error) as refusal:
        sinoflow.open("absent.nxs")
    assert str(refusal.value) == message_of(command("inspect", "absent.nxs", status=1))
    name = os.fsdecode(b"<b>\xff.nxs")
    shutil.copy(scan, name)
    assert "&lt;b&gt;?.nxs" in sinoflow.open(name)._repr_html_()
    assert sinoflow.run(name, "fast", name + " out").volume.shape == (40, 97, 97)


def test_a_file_that_has_changed_is_not_read_by_its_old_layout(scan, phantom):
    shutil.copy(scan, "scan.nxs")
    opened = sinoflow.open("scan.nxs")
    shutil.copy(phantom(61, 8, 64), "scan.nxs")
    with pytest.raises(sinoflow.Error, match="changed"):
        opened.projection(0)
