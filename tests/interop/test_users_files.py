"""No command deletes or replaces a file that sinoflow did not write."""

import json
import os

import h5py
import numpy as np
import pytest
import tifffile
import zarr
from support import names_in

LOADER = {"method": "standard_tomo", "module_path": "httomo.data.hdf.loaders", "parameters": {}}
TO_ZARR = {"method": "save_to_zarr", "module_path": "sinoflow.io", "parameters": {}}


@pytest.fixture(autouse=True)
def scan(phantom):
    phantom(31, 4, 48)


def put(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"my {name}")


def expect_kept(folder, names):
    assert [(folder / name).read_text() for name in names] == [f"my {name}" for name in names]


def test_a_second_run_replaces_the_images_and_keeps_the_rest(run_pipeline, phantom, tmp_path):
    run_pipeline("scan.nxs", "fast")
    before = names_in(tmp_path / "out")
    images = tmp_path / "out/slices8bit_tif"
    mine = ["00001_mask.tif", "20260101.tif", "masks/00000.tif", "notes.txt"]
    put(images, mine)
    phantom(31, 2, 48)
    run_pipeline("scan.nxs", "fast")
    expect_kept(images, mine)
    assert names_in(images) == ["00000.tif", "00001.tif", *mine[:2], "masks", "notes.txt"]
    assert names_in(tmp_path / "out") == before

    put(images, ["00007.tif"])
    assert "named like a slice" in run_pipeline("scan.nxs", "fast", status=1).stderr
    expect_kept(images, ["00007.tif"])


def test_a_second_sweep_keeps_the_users_files(run_pipeline, tmp_path):
    (tmp_path / "sweep.yaml").write_text(
        f"- {json.dumps(LOADER)}\n"
        "- {method: recon, module_path: tomopy.recon.algorithm,\n"
        "   parameters: {algorithm: gridrec, center: !Sweep [23, 24]}}\n"
    )
    run_pipeline("scan.nxs", "sweep.yaml")
    images = tmp_path / "out/images_sweep_recon32bit_tif"
    put(images, ["best.txt"])
    run_pipeline("scan.nxs", "sweep.yaml")
    assert names_in(images) == ["00000.tif", "00001.tif", "best.txt"]


def test_a_second_run_keeps_the_labels_and_notes_in_a_zarr_result(run_pipeline, tmp_path):
    run_pipeline("scan.nxs", [LOADER, TO_ZARR | {"parameters": {"resolution_levels": 2}}])
    store = tmp_path / "out/volume.zarr"
    mine = ["0/c/0/notes.txt", "labels/zarr.json", "labels/0/c/0", "7"]
    put(store, mine)
    run_pipeline("scan.nxs", [LOADER, TO_ZARR])
    expect_kept(store, mine)
    assert names_in(store) == ["0", "7", "labels", "zarr.json"]


def test_only_drafts_are_cleared_from_unfinished_folders(run_pipeline, tmp_path):
    dated = "01-02-2026_03_04_05_output"
    run_pipeline("scan.nxs", "fast", name=dated)
    mine = [f"{folder}/.unfinished/{name}" for folder in (dated, "out") for name in ("a.partial", "my.state")]
    put(tmp_path, [*mine, "out/sinoflow-temporary-notes.txt"])
    os.utime(tmp_path / "out/sinoflow-temporary-notes.txt", (0, 0))
    (tmp_path / "scan.nxs").rename(tmp_path / "out/.unfinished/scan.nxs")
    run_pipeline("out/.unfinished/scan.nxs", "fast")
    expect_kept(tmp_path, [*mine, "out/sinoflow-temporary-notes.txt"])
    assert (tmp_path / "out/.unfinished/scan.nxs").exists()


@pytest.mark.parametrize(
    "name", ["report.json", "user.log", "other.h5", "slices8bit_tif", "slices8bit_tif/00000.tif", "lens.txt"]
)
def test_a_run_is_refused_where_a_file_of_the_users_has_the_name_of_an_output(run_pipeline, tmp_path, name):
    put(tmp_path / "out", [name])
    flags = ["--recon-filename-stem", "other", "--monitor", "summary", "--monitor-output", "out/lens.txt"]
    assert "no earlier run" in run_pipeline("scan.nxs", "fast", *flags, status=1).stderr
    expect_kept(tmp_path / "out", [name])


def test_the_timings_of_an_earlier_run_are_replaced(run_pipeline, tmp_path):
    for kind, start in [("summary", "Total"), ("bench", "section"), ("summary", "Total")]:
        run_pipeline("scan.nxs", "fast", "--monitor", kind, "--monitor-output", "times.txt")
        assert (tmp_path / "times.txt").read_text().startswith(start)


def test_the_copy_of_the_pipeline_is_that_of_the_results(run_pipeline, tmp_path):
    def copy_after(centre, pipeline="fast"):
        run_pipeline("scan.nxs", pipeline, "--set", f"reconstruct.center={centre}")
        name = json.loads((tmp_path / "out/report.json").read_text())["pipeline_copy"]["name"]
        assert f"center: {centre}" in (tmp_path / "out" / name).read_text()
        return name

    assert [copy_after(20), copy_after(21)] == ["fast.yaml", "fast.yaml"]
    # As release 0.1.0 left it.
    report = json.loads((tmp_path / "out/report.json").read_text())
    del report["pipeline_copy"]
    (tmp_path / "out/report.json").write_text(json.dumps(report))
    assert copy_after(22) == "fast.yaml"

    assert copy_after(23, "out/fast.yaml") == "fast-2.yaml"
    put(tmp_path / "out", ["fast.yaml"])
    assert copy_after(24) == "fast-2.yaml"
    expect_kept(tmp_path / "out", ["fast.yaml"])


@pytest.mark.parametrize("first", [2, 3])
def test_convert_replaces_a_zarr_store_and_keeps_what_is_no_part_of_it(sinoflow, tmp_path, first):
    sinoflow("convert", "scan.nxs", "a.zarr", "--zarr-format", first)
    mine = ["a.zarr/2024/1", "a.zarr/entry/data/notes.txt", "a.zarr/README", ".a.zarr.partial/notes.txt"]
    put(tmp_path, mine)
    sinoflow("convert", "scan.nxs", "a.zarr", "--zarr-format", 5 - first, "--overwrite")
    expect_kept(tmp_path, mine)
    sinoflow("convert", "scan.nxs", "b.zarr", "--zarr-format", 5 - first)
    stores = (tmp_path / "a.zarr", tmp_path / "b.zarr")
    a, b = ({str(path.relative_to(root)) for path in root.rglob("*")} for root in stores)
    assert a ^ b == {"2024", "2024/1", "entry/data/notes.txt", "README"}


@pytest.mark.parametrize("version", [2, 3])
def test_convert_drops_its_own_old_arrays_and_keeps_those_added_since(sinoflow, tmp_path, version):
    sinoflow("convert", "scan.nxs", "a.zarr", "--zarr-format", version)
    zarr.open_group(tmp_path / "a.zarr").create_group("masks").create_array("air", data=np.arange(3))
    with h5py.File(tmp_path / "other.h5", "w") as file:
        file["frames"] = np.ones((2, 3, 4))
    sinoflow("convert", "other.h5", "a.zarr", "--zarr-format", version, "--overwrite")
    store = zarr.open_group(tmp_path / "a.zarr")
    assert sorted(store) == ["frames", "masks"]
    assert store["masks/air"][...].tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["flats_a.tif", "darks_a.tif", "angles_a.txt"])
def test_convert_replaces_only_its_own_side_files(sinoflow, tmp_path, name):
    sinoflow("convert", "scan.nxs", "a.tif")
    sinoflow("convert", "scan.nxs", "a.tif", "--overwrite")
    tifffile.imwrite(tmp_path / name, np.ones((4, 48), np.uint16))
    mine = (tmp_path / name).read_bytes()
    assert "did not write" in sinoflow("convert", "scan.nxs", "a.tif", "--overwrite", status=1).stderr
    assert (tmp_path / name).read_bytes() == mine


def test_no_other_command_replaces_a_scan_or_a_list(sinoflow, phantom, tmp_path):
    phantom(31, 4, 48, "other.nxs")
    put(tmp_path, ["out/batch.csv", "lens.png"])
    (tmp_path / "link.nxs").symlink_to("absent")
    for words, cause in [
        ("moments scan.nxs /entry/data/data --out other.nxs --overwrite", "may be a scan"),
        ("batch fast out scan.nxs", "not the table of an earlier batch"),
        ("preview scan.nxs --out lens.png", "not a PNG"),
        ("phantom other.nxs", "exists already"),
        ("phantom link.nxs", "exists already"),
    ]:
        assert cause in sinoflow(*words.split(), status=1).stderr
    expect_kept(tmp_path, ["out/batch.csv", "lens.png"])
    assert (tmp_path / "other.nxs").read_bytes() == (tmp_path / "scan.nxs").read_bytes()


def test_images_of_another_program_are_never_replaced(run_pipeline, phantom, tmp_path):
    phantom(31, 2, 32)
    run_pipeline("scan.nxs", "fast")
    mine = tmp_path / "out/slices8bit_tif/00001.tif"
    tifffile.imwrite(mine, np.ones((32, 32), "u1"))
    assert "00001.tif" in run_pipeline("scan.nxs", "fast", status=1).stderr
    assert tifffile.imread(mine).all()
