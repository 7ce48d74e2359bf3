"""Each layout holds the same counts, and must give the volume of the NXtomo file that holds them too."""

import json

import fabio
import h5py
import numpy as np
import pytest
import tifffile
import yaml
from astropy.io import fits
from balls import DARK, FLAT, counts_of, error_of, integrals, some_balls, truth, volume_in, write_nxtomo
from support import INSTRUMENT, loader, step

BALLS = some_balls(heights=(0, 4))
DEGREES = np.arange(60) * 3.0
SCAN = (BALLS, DEGREES, range(4), 64, 33.25)
COUNTS = counts_of(*SCAN)
DARKS, FLATS = (np.full((2, 4, 64), level, "u2") for level in (DARK, FLAT))
EVEN = "--set=loader.rotation_angles={user_defined: {start_angle: 0, stop_angle: 177, angles_total: 60}}"


@pytest.fixture
def assert_right(run_pipeline, tmp_path):
    write_nxtomo(tmp_path / "twin.nxs", COUNTS, DEGREES)
    run_pipeline("twin.nxs", "standard", name="twin")

    def check(scan, *flags, tolerance=1e-5):
        assert run_pipeline(scan, "standard", *flags).stderr == ""
        assert error_of(volume_in(tmp_path / "out"), volume_in(tmp_path / "twin")) < tolerance

    return check


def write_image(path, pixels, **header):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".edf":
        fabio.edfimage.EdfImage(pixels, {key: str(value) for key, value in header.items()}).write(path)
    elif path.suffix == ".fits":
        fits.writeto(path, pixels, fits.Header(header))
    else:
        tifffile.imwrite(path, pixels)


def write_series(folder, projections, flats, darks):
    for name, frames in [(projections, COUNTS), (flats, FLATS), (darks, DARKS)]:
        for index, frame in enumerate(frames):
            write_image(folder / name.format(index), frame)


@pytest.mark.parametrize(
    "names",
    [
        ("Tomo/r4_Tomo_{:03}.tif", "Flat_Before/r2_Flat_Before_{}.tif", "Dark_After/r9_{}.tif"),
        ("tomo/{}.tiff", "flats/{}.tiff", "darks/{}.tiff"),
        ("p{}.tif", "OpenBeam/i{}.tif", "DC/i{}.tif"),
        ("bone/{}.tif", "references/flat{}.tif", "references/dark{}.tif"),
        ("s_Tomo_{}.tif", "s_Flat_Before_{}.tif", "s_Dark_Before_{}.tif"),
        ("SAMPLE_T_{:04}.tif", "BG__BEFORE_{}.tif", "DF__AFTER_{}.tif"),
        ("white_wine_{}.tif", "white_wine_ob_{}.tif", "white_wine_dc_{}.tif"),
        ("s_{:05}.fits", "ob_{}.fits", "dc_{}.fits"),
        ("Tomo/s[1]_{}.fits", "Flat_Before/{}.fits", "Dark_Before/{}.fits"),
        ("s_{:04}.edf", "ref_{}.edf", "dark_{}.edf"),
    ],
)
def test_darks_and_flats_are_found_by_their_usual_names(assert_right, tmp_path, names):
    write_series(tmp_path / "scan", *names)
    assert_right("scan", EVEN)


def test_the_folders_beside_the_projections_and_other_folders_of_images(assert_right, run_pipeline, tmp_path):
    write_series(tmp_path / "scan", "Tomo/{}.tif", "Flat_After/{}.tif", "Dark_After/{}.tif")
    write_image(tmp_path / "scan/180deg/0.tif", COUNTS[0])
    assert_right("scan", EVEN)
    assert_right("scan/Tomo", EVEN)
    (tmp_path / "scan/Tomo").rename(tmp_path / "scan/second")
    assert "several folders of images" in run_pipeline("scan", "standard", EVEN, status=1).stderr
    assert_right("scan", EVEN, "--set=loader.data_path=second/*")


def test_patterns_name_what_has_no_usual_name(assert_right, run_pipeline, tmp_path):
    write_series(tmp_path / "a [b]", "a_{}.tif", "air_{}.tif", "off_{}.tif")
    assert "patterns" in run_pipeline("a [b]", "standard", EVEN, status=1).stderr
    assert_right(
        "a [b]", EVEN, "--set=loader.flats={file: air_*.tif}", "--set=loader.darks={file: 'off_?.tif'}"
    )
    assert (
        "no image matches"
        in run_pipeline("a [b]", "standard", EVEN, "--set=loader.flats={file: x*}", status=1).stderr
    )


TABLES = {
    "pandas": (",angle", "{index},{angle}"),
    "tabs": ("time\tRotation (deg)\tcurrent", "{index}.5\t{angle}\t200"),
    "radians": ("n,theta [rad]", "{index},{radians}"),
    "a German spreadsheet": ("Nr;Angle;Zeit", "{index};{comma};1,5"),
    "quoted": ('"note, long","omega"', '"a, b","{angle}"'),
    "a title and units": ("sep=;\nRotation log of 2026\nindex;theta\n;rad", "{index};{radians}"),
    "numpy": ("# index angle", "{index}   {angle}"),
    "spaces": ("frame  angle (deg)  rotation_speed", "{index} {angle} 3"),
}


@pytest.mark.parametrize("kind", TABLES)
def test_angles_in_a_table(assert_right, tmp_path, kind):
    write_series(tmp_path / "scan", "p{}.tif", "flat{}.tif", "dark{}.tif")
    heading, row = TABLES[kind]
    rows = [
        row.format(index=i, angle=a, radians=np.radians(a), comma=str(a).replace(".", ","))
        for i, a in enumerate(DEGREES)
    ]
    (tmp_path / "log.csv").write_text("\r\n".join([heading, *rows, ""]), encoding="utf-8-sig")
    assert_right("scan", "--set=loader.rotation_angles={file: log.csv}")


def test_a_table_that_names_its_files_or_has_two_angles(assert_right, run_pipeline, tmp_path):
    write_series(tmp_path / "scan", "p{}.tif", "flat{}.tif", "dark{}.tif")
    rows = sorted(f"C:\\data\\p{index}.tif,{angle},90" for index, angle in enumerate(DEGREES))
    (tmp_path / "log.csv").write_text("\n".join(["file,omega,phi", "flat0.tif,0,90", *rows]))
    said = run_pipeline("scan", "standard", "--set=loader.rotation_angles={file: log.csv}", status=1).stderr
    assert "'file', 'omega', 'phi'" in said
    for column in ["Omega", 2]:
        assert_right("scan", f"--set=loader.rotation_angles={{file: log.csv, column: {column}}}")


@pytest.mark.parametrize("name", ["p{}", "P{}.tiff"])
def test_names_in_a_table_match_without_their_endings(assert_right, run_pipeline, tmp_path, name):
    write_series(tmp_path / "scan", "p{}.tif", "flat{}.tif", "dark{}.tif")
    rows = sorted(f"{name.format(index)},{angle}" for index, angle in enumerate(DEGREES))
    (tmp_path / "log.csv").write_text("\n".join(["File name,angle", *rows]))
    flag = "--set=loader.rotation_angles={file: log.csv}"
    assert_right("scan", flag)
    (tmp_path / "log.csv").write_text("\nx".join(["File name,angle", *rows]))
    assert "has no row for" in run_pipeline("scan", "standard", flag, status=1).stderr


@pytest.mark.parametrize("pipeline, scale, kind", [("phase", 1, "f4"), ("standard", 2e4, "u2")])
def test_line_integrals_get_no_second_logarithm(run_pipeline, tmp_path, pipeline, scale, kind):
    tifffile.imwrite(tmp_path / "scan.tif", (scale * integrals(*SCAN)).astype(kind), photometric="minisblack")
    flags = INSTRUMENT if pipeline == "phase" else []
    assert "loader.line_integrals=true" in run_pipeline("scan.tif", pipeline, EVEN, *flags, status=1).stderr


@pytest.mark.parametrize("holds", ["transmissions", "counts", "line integrals", "noisy line integrals"])
@pytest.mark.parametrize("is_stack", [True, False])
def test_sinograms_without_flats(run_pipeline, tmp_path, holds, is_stack):
    values = integrals(*SCAN).swapaxes(0, 1).astype("f4")
    if holds == "noisy line integrals":
        values += np.random.default_rng(1).normal(0, 0.005, values.shape)
    values = {"transmissions": np.exp(-values), "counts": (3e4 * np.exp(-values)).astype("u2")}.get(
        holds, values
    )
    (tmp_path / "scan").mkdir()
    for index, pages in enumerate([values] if is_stack else values):
        tifffile.imwrite(tmp_path / f"scan/sino_{index}.tif", pages, photometric="minisblack")
    run_pipeline("scan", "standard", EVEN)
    assert error_of(volume_in(tmp_path / "out"), truth(BALLS, range(4), 64)) < 0.13
    whole = volume_in(tmp_path / "out")
    fewer = [
        "--set=loader.preview={angles: {step: 2}, detector_y: {start: 1, stop: 3}}",
        "--max-memory=least",
    ]
    run_pipeline("scan", "standard", EVEN, *fewer)
    assert error_of(volume_in(tmp_path / "out"), whole[1:3]) < 0.2


def test_values_that_may_be_either_are_refused_until_the_loader_says(run_pipeline, tmp_path):
    tifffile.imwrite(tmp_path / "scan.tif", 100 * integrals(*SCAN).astype("f4"), photometric="minisblack")
    assert "loader.line_integrals=true" in run_pipeline("scan.tif", "standard", EVEN, status=1).stderr
    assert run_pipeline("scan.tif", "standard", EVEN, "--set=loader.line_integrals=true").stderr == ""
    assert error_of(volume_in(tmp_path / "out"), 100 * truth(BALLS, range(4), 64)) < 0.13
    twice = [loader(line_integrals=True), step("tomopy.prep.normalize.minus_log")]
    assert (
        "holds line integrals"
        in run_pipeline("scan.tif", twice, EVEN.replace("loader", "standard_tomo"), status=1).stderr
    )


def drifting(frames, places):
    """The beam grows by a fifth during the scan."""
    gains = 1 + 0.2 * np.asarray(places)[:, None, None] / 60
    return np.round(DARK + (frames - float(DARK)) * gains).astype("u2")


def write_esrf(folder, has_info):
    """With the views that are taken for alignment, and a dark that is a sum."""
    for view, frame in enumerate(drifting(COUNTS, np.arange(60) + 0.5)):
        write_image(folder / f"s_1_{view:04}.edf", frame, motor_mne="sx srot", motor_pos=f"0 {DEGREES[view]}")
    write_image(
        folder / "darkend0000.edf", 8 * DARKS[0].astype("u4"), **({} if has_info else {"no_summed": 8})
    )
    for place in (0, 30, 60):
        write_image(folder / f"refHST{place:04}.edf", drifting(FLATS[:1], [place])[0].astype("f4"))
    if has_info:
        write_image(folder / "ref0000_0000.edf", FLATS[0] // 2)
        write_image(folder / "s_1_0060.edf", COUNTS[30])
        (folder / "s_1_.info").write_text(
            "Energy= 19\nDistance= 25\nScanRange= 180\nTOMO_N= 60\nDARK_N= 8\nPixelSize= 1.4\n"
        )


def test_esrfs_edf(assert_right, run_pipeline, sinoflow, tmp_path):
    write_esrf(tmp_path / "s_1_", has_info=True)
    assert_right("s_1_", tolerance=0.01)
    used = json.loads(sinoflow("inspect", "s_1_", "--json").stdout)["acquisition"]
    assert (used["pixel_size_um"], used["distance_m"], used["energy_kev"]) == (1.4, 0.025, 19)
    (tmp_path / "s_1_/s_1_0059.edf").unlink()
    assert "TOMO_N is 60" in run_pipeline("s_1_", "standard", status=1).stderr
    write_esrf(tmp_path / "bare", has_info=False)
    assert json.loads(sinoflow("inspect", "bare", "--json").stdout)["angles"]["max_degrees"] == 177


def test_exposures_in_headers_are_divided_out(assert_right, tmp_path):
    for name, frames, seconds in [
        ("p", COUNTS, [1, 2, 1] * 20),
        ("flat", FLATS, [3, 3]),
        ("dark", DARKS, [1, 1]),
    ]:
        for index, (frame, time) in enumerate(zip(frames, seconds, strict=True)):
            write_image(
                tmp_path / f"scan/{name}{index}.fits", DARK + (frame - np.float32(DARK)) * time, EXPOSURE=time
            )
    assert_right("scan", EVEN)


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip"}])
def test_the_als_layout(assert_right, run_pipeline, tmp_path, storage):
    with h5py.File(tmp_path / "als.h5", "w") as file:
        group = file.create_group("20200101_s")
        group.attrs.update(
            {"arange": b"177.0\r", "nangles": b"60\r", "i0cycle": b"30\r", "pxsize": b"0.000645\r"}
        )
        named = {
            f"_0000_{view:04}": frame for view, frame in enumerate(drifting(COUNTS, np.arange(60) + 0.5))
        }
        for count in (0, 1):
            named[f"drk_{count:04}_0059"] = DARKS[0]
            for number, place in [(0, 0), (30, 30), (59, 60)]:
                named[f"bak_{count:04}_{number:04}"] = drifting(FLATS[:1], [place])[0]
        for name, frame in named.items():
            group.create_dataset(f"20200101_s{name}.tif", data=frame[None], **storage)
    assert_right("als.h5", tolerance=0.015)
    with h5py.File(tmp_path / "als.h5", "r+") as file:
        del file["20200101_s/20200101_s_0000_0007.tif"]
    assert "'nangles' is 60" in run_pipeline("als.h5", "standard", status=1).stderr


def test_inspect_proposes_a_loader_step_and_makes_up_no_span(run_pipeline, sinoflow, tmp_path):
    def proposed(scan):
        return yaml.safe_load(json.loads(sinoflow("inspect", scan, "--json").stdout)["loader_step"])[0]

    write_series(tmp_path / "scan", "tomo/{}.fits", "flats/{}.fits", "darks/{}.fits")
    angles = {"user_defined": {"start_angle": 0, "stop_angle": "REQUIRED", "angles_total": 60}}
    assert proposed("scan")["parameters"] == {"rotation_angles": angles}
    assert "is still REQUIRED" in run_pipeline("scan", [proposed("scan")], status=1).stderr
    np.savetxt(tmp_path / "scan.txt", DEGREES)
    assert proposed("scan")["parameters"] == {"rotation_angles": {"file": str(tmp_path / "scan.txt")}}
    tifffile.imwrite(tmp_path / "one.tif", integrals(*SCAN)[:, 0].astype("f4"))
    assert proposed("one.tif")["parameters"] == {
        "rotation_angles": angles,
        "sinograms": True,
        "line_integrals": True,
    }


@pytest.mark.parametrize(
    "name, start, kind",
    [
        ("a.txrm", b"\xd0\xcf\x11\xe0", "Zeiss Xradia"),
        ("IM1", bytes(128) + b"DICM", "DICOM"),
        ("a.npy", b"\x93NUMPY", "NumPy"),
    ],
)
def test_other_formats_are_refused_by_name(sinoflow, tmp_path, name, start, kind):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / name).write_bytes(start + bytes(600))
    for scan in ["folder", f"folder/{name}"]:
        assert f"{kind} file" in sinoflow("inspect", scan, status=1).stderr


@pytest.mark.parametrize("ending", ["edf", "fits"])
def test_a_damaged_frame_is_refused_by_its_name(run_pipeline, tmp_path, ending):
    write_series(tmp_path / "scan", f"p{{}}.{ending}", f"flat{{}}.{ending}", f"dark{{}}.{ending}")
    frame = tmp_path / f"scan/p7.{ending}"
    whole = frame.read_bytes()
    for damaged in [
        whole[: whole.index(COUNTS[7, 0, :2].tobytes() if ending == "edf" else b"END ") + 100],
        whole[:50],
        b"",
    ]:
        frame.write_bytes(damaged)
        assert f"p7.{ending}" in run_pipeline("scan", "standard", EVEN, status=1).stderr
