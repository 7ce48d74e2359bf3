"""inspect, --monitor, --save-snapshots and JSON text, read back by other programs' parsers."""

import csv
import json

import h5py
import numpy as np
import pytest
import tifffile
from PIL import Image

LOADER = {"method": "standard_tomo", "module_path": "httomo.data.hdf.loaders"}
STEPS = [
    LOADER,
    {"method": "normalize", "module_path": "tomopy.prep.normalize"},
    {"method": "paganin_filter", "module_path": "httomolibgpu.prep.phase", "parameters": {"distance": 0.01}},
    {"method": "FBP", "module_path": "httomolibgpu.recon.algorithm", "id": "slices"},
    {"method": "rescale_to_int", "module_path": "httomolib.misc.rescale", "save_result": True},
]


@pytest.fixture
def run(sinoflow):
    sinoflow("phantom", "scan.nxs", "--angles", 40, "--rows", 6, "--columns", 64)
    words = ["run", "scan.nxs", json.dumps(STEPS), ".", "--pipeline-format", "JSON"]
    return lambda *flags, status=0: sinoflow(*words, "--output-folder-name", "out", *flags, status=status)


def test_json_text_runs_and_is_kept(run, tmp_path):
    run()
    assert json.loads((tmp_path / "out/pipeline.json").read_text()) == STEPS
    assert (tmp_path / "out/slices-httomolibgpu-FBP.h5").exists()


def test_the_bench_monitor_has_each_slice_of_each_method_read_and_write(run, tmp_path):
    run("--monitor", "bench", "--monitor-output", "times.csv", "--max-cpu-slices", 2)
    with (tmp_path / "times.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["section"] == "2"]
    for kind, method in [("read", ""), ("method", "FBP"), ("write", "")]:
        blocks = [
            (int(r["first_slice"]), int(r["slices"]))
            for r in rows
            if (r["type"], r["method"]) == (kind, method)
        ]
        assert blocks == [(0, 2), (2, 2), (4, 2)]
    assert sum(float(row["seconds"]) for row in rows) > 0


def test_the_summary_bounds_the_speed_up_by_the_serial_share(run):
    lines = run("--monitor", "summary").stdout.splitlines()
    (row,) = (line.split() for line in lines if line.startswith("  Computing"))
    serial, on_32, on_128 = float(row[2].rstrip("%")) / 100, float(row[-2]), float(row[-1])
    assert 0 < serial < 1
    assert 1 <= on_32 <= on_128 <= 1 / serial + 0.1


def test_monitors_may_be_repeated_and_never_replace_the_scan(run, tmp_path):
    out = run("--monitor", "summary", "--monitor=bench").stdout
    assert out.index("Total") < out.index("    paganin_filter") < out.index("section,type")
    assert "this run reads" in run("--monitor", "summary", "--monitor-output", "scan.nxs", status=1).stderr
    assert h5py.is_hdf5(tmp_path / "scan.nxs")


def test_a_snapshot_is_the_middle_slice_of_its_section_between_percentiles(run, tmp_path):
    run("--save-snapshots", "--max-memory", "least")
    folder = tmp_path / "out/pipeline_stages_snapshots"
    assert sorted(p.name for p in folder.iterdir()) == [
        "00paganin_filter.jpeg",
        "01FBP.jpeg",
        "02rescale_to_int.jpeg",
    ]
    with h5py.File(tmp_path / "out/slices-httomolibgpu-FBP.h5") as file:
        middle = file["data"][:, 3, :]
    low, high = np.percentile(middle, [1, 99])
    expected = np.clip((middle - low) / (high - low), 0, 1) * 255
    assert np.abs(np.asarray(Image.open(folder / "01FBP.jpeg")) - expected).mean() < 4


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
    (tmp_path / "pasted.yaml").write_text(text[text.index("- method:") :])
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


def test_inspect_fails_on_a_damaged_file(sinoflow, tmp_path):
    sinoflow("phantom", "scan.nxs", "--angles", 40, "--rows", 6, "--columns", 64)
    (tmp_path / "cut.nxs").write_bytes((tmp_path / "scan.nxs").read_bytes()[:9000])
    assert "truncated" in sinoflow("inspect", "cut.nxs", status=1).stderr
