"""`run --series`, on balls that move from one half turn to the next."""

import json
import shutil
import subprocess

import numpy as np
import pytest
import tifffile
from balls import counts_of, error_of, some_balls, truth, volume_in, write_nxtomo
from support import (
    PROGRAM,
    contents_of,
    loader,
    measures_memory,
    names_in,
    report_in,
    saved_in,
    step,
    wait_for,
)

STATES = [
    [(*ball[:4], ball[4] * (1 + time / 2)) for ball in some_balls(time, heights=(0, 6))] for time in range(4)
]
HALF = np.arange(0, 180, 2.0)
SCHEMES = {
    "continuous": [HALF + 180 * time for time in range(4)],
    "wrapping": [(HALF + 180 * time) % 360 for time in range(4)],
    "rewound": [np.linspace(0, 180, 91)] * 4,
    "there and back": [HALF, HALF[::-1] + 1] * 2,
    "with pauses": [HALF + 900 * time for time in range(4)],
}


def write_series(path, angles, columns=64, axis=33.25, rows=6):
    counts = [
        counts_of(state, degrees, np.arange(rows) % 6, columns, axis)
        for state, degrees in zip(STATES, angles, strict=False)
    ]
    write_nxtomo(path, np.concatenate(counts), np.concatenate(angles))


def assert_states(folder, count=4):
    assert [name for name in names_in(folder) if name != "series.json"] == [
        f"{time:04}" for time in range(count)
    ]
    for time in range(count):
        volume = volume_in(folder / f"{time:04}")
        assert error_of(volume, truth(STATES[time], range(6), volume.shape[1])) < 0.12


@pytest.mark.parametrize("scheme", SCHEMES)
def test_each_half_turn_gives_its_state(run_pipeline, tmp_path, scheme):
    write_series(tmp_path / "scan.nxs", SCHEMES[scheme])
    assert "left out" not in run_pipeline("scan.nxs", "standard", "--series").stderr
    assert_states(tmp_path / "out")


def test_the_volumes_share_their_axis_and_their_grey_scale(run_pipeline, tmp_path):
    write_series(tmp_path / "scan.nxs", SCHEMES["continuous"])
    assert "--series" in run_pipeline("scan.nxs", "standard", name="one", status=1).stderr
    run_pipeline("scan.nxs", "standard", "--series")
    parts = sorted(tmp_path.glob("out/0*"))
    assert len({report_in(part)["acquisition"]["axis"]["centre"] for part in parts}) == 1
    scales = set()
    for part in parts:
        with tifffile.TiffFile(part / "slices8bit_tif/00002.tif") as file:
            scales.add((file.imagej_metadata["c0"], file.imagej_metadata["c1"]))
            values = file.asarray() * file.imagej_metadata["c1"] + file.imagej_metadata["c0"]
        assert error_of(values, volume_in(part)[2]) < 0.02
    assert len(scales) == 1
    listed = json.loads((tmp_path / "out/series.json").read_text())
    assert (listed["status"], listed["volumes"][1]) == (
        "completed",
        {"folder": "0001", "start": 90, "stop": 180},
    )


def test_an_offset_axis_takes_full_turns(run_pipeline, tmp_path):
    write_series(tmp_path / "scan.nxs", [np.arange(0, 360, 2.0) + 360 * time for time in range(2)], 40, 30.25)
    for pipeline in ["standard", "full-turn"]:
        assert "each of 360 degrees" in run_pipeline("scan.nxs", pipeline, "--series", name=pipeline).stdout
        assert_states(tmp_path / pipeline, 2)


def test_httomos_pipeline_keeps_its_first_axis_and_one_range(run_pipeline, tmp_path):
    write_series(tmp_path / "scan.nxs", [*SCHEMES["continuous"][:3], HALF[:40] + 540])
    steps = [
        loader(),
        step("tomopy.prep.normalize.normalize"),
        step("tomopy.prep.normalize.minus_log"),
        {
            **step("tomopy.recon.rotation.find_center_vo"),
            "id": "centering",
            "side_outputs": {"cor": "centre_of_rotation"},
        },
        step("httomolibgpu.recon.algorithm.FBP2d_astra"),
        {
            **step("httomo.methods.calculate_stats"),
            "id": "statistics",
            "side_outputs": {"glob_stats": "glob_stats"},
        },
        step("httomolib.misc.rescale.rescale_to_int", bits=16),
        step("httomolib.misc.images.save_to_images"),
    ]
    assert "40 views are left out" in run_pipeline("scan.nxs", steps, "--series").stderr
    centre = report_in(tmp_path / "out/0000")["side_outputs"]["centering"]["centre_of_rotation"]
    assert f"center: {centre}" in (tmp_path / "out/0002/pipeline.yaml").read_text()
    volumes = np.array([saved_in(part).swapaxes(0, 1) for part in sorted(tmp_path.glob("out/0*"))])
    images = tifffile.imread(sorted(tmp_path.glob("out/0*/images16bit_tif/*"))).reshape(volumes.shape)
    np.testing.assert_allclose(images, (volumes - volumes.min()) / np.ptp(volumes) * 65535, atol=1.01)


def results_in(folder):
    return {name: data for name, data in contents_of(folder).items() if name.suffix == ".tif"}


def test_the_bits_are_the_same_in_the_least_memory_and_after_a_kill(run_pipeline, tmp_path):
    write_series(tmp_path / "scan.nxs", SCHEMES["continuous"], rows=96)
    run_pipeline("scan.nxs", "standard", "--series", name="whole")
    flags = ["--series", "--max-memory=least", "--resume"]
    with subprocess.Popen(
        [PROGRAM, "run", "scan.nxs", "standard", ".", "--output-folder-name=out", *flags], cwd=tmp_path
    ) as process:
        wait_for((tmp_path / "out/0002").exists)
        process.kill()
    first = (tmp_path / "out/0000/report.json").stat().st_mtime_ns
    run_pipeline("scan.nxs", "standard", *flags)
    assert (tmp_path / "out/0000/report.json").stat().st_mtime_ns == first
    assert results_in(tmp_path / "out") == results_in(tmp_path / "whole") != {}
    image = tmp_path / "out/0003/slices8bit_tif/00000.tif"
    written = image.stat().st_mtime_ns
    run_pipeline("scan.nxs", "standard", *flags)
    assert image.stat().st_mtime_ns == written


@measures_memory
@pytest.mark.skipif(not shutil.which("mpirun"), reason="it needs MPI")
def test_three_ranks_give_the_same(run_pipeline, tmp_path):
    write_series(tmp_path / "scan.nxs", SCHEMES["continuous"])
    run_pipeline("scan.nxs", "standard", "--series")
    launcher = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-n", "3"]
    words = ["run", "scan.nxs", "standard", ".", "--output-folder-name=ranks", "--series"]
    subprocess.run([*launcher, PROGRAM, *words], cwd=tmp_path, check=True, timeout=100)
    assert results_in(tmp_path / "ranks") == results_in(tmp_path / "out")


@measures_memory
def test_the_planned_least_budget_holds_for_all_volumes(sinoflow, tmp_path):
    write_series(tmp_path / "scan.nxs", SCHEMES["continuous"], 400, 200.25, 24)
    least = json.loads(sinoflow("plan", "scan.nxs", "standard", "--series", "--json").stdout)["least_bytes"]
    words = [
        "/usr/bin/time",
        "-f%M",
        PROGRAM,
        "run",
        "scan.nxs",
        "standard",
        "out",
        "--series",
        f"--max-memory={least}",
    ]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert int(done.stderr.split()[-1]) * 1024 <= least


def test_what_is_no_series_is_refused(run_pipeline, tmp_path):
    write_series(tmp_path / "scan.nxs", [np.arange(200) * 111.246])
    assert "no run of neighbouring views" in run_pipeline("scan.nxs", "standard", "--series", status=1).stderr
    assert (
        "sweep"
        in run_pipeline(
            "scan.nxs", "standard", "--series", "--set=reconstruct.center=!Sweep [1, 2]", status=1
        ).stderr
    )


def test_a_few_ignored_views_lose_no_volume_and_a_shorter_series_mixes_with_none(run_pipeline, tmp_path):
    write_series(tmp_path / "scan.nxs", [HALF + 180 * time for time in range(4)])
    ends = [4, 3 + len(HALF), 4 + len(HALF), 5 + len(HALF), 3 + 4 * len(HALF)]
    run_pipeline(
        "scan.nxs", "standard", "--series", f"--set=loader.ignore_projections={{individual: {ends}}}"
    )
    assert len(list(tmp_path.glob("out/000?"))) == 4
    shorter = f"--set=loader.preview.angles={{stop: {4 + 2 * len(HALF)}}}"
    assert "holds more volumes" in run_pipeline("scan.nxs", "standard", "--series", shorter, status=1).stderr
