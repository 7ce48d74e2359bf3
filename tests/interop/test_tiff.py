"""We read what tifffile writes, or refuse it with the cause."""

import resource
import zlib

import h5py
import numpy as np
import pytest
import tifffile
from support import loader, saved_in, saving, step

SHAPE = (5, 37, 50)


def frames(dtype="u2", shape=SHAPE):
    """Seeded values that fill the bytes of their type, with runs for the codecs to find."""
    random = np.random.default_rng(1)
    if np.dtype(dtype).kind == "f":
        values = random.normal(0, 1000, shape).astype(dtype)
    else:
        values = random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype=dtype)
    values[..., 5:20] = 7
    return values


def write(path, data, **options):
    path.parent.mkdir(exist_ok=True)
    tifffile.imwrite(path, data, **{"photometric": "minisblack", **options})


def even_angles(count):
    return {"user_defined": {"start_angle": 0, "stop_angle": 180, "angles_total": count}}


@pytest.fixture
def load(run_pipeline, tmp_path):
    """Give the normalised frames, their angles in degrees and stderr; or stderr alone, for a refusal."""

    def run(scan="scan.tif", status=0, then=(), **parameters):
        parameters = {
            "rotation_angles": even_angles(SHAPE[0]),
            "darks": "ignore",
            "flats": "ignore",
            **parameters,
        }
        steps = [loader(**parameters), *then, saving(step("tomopy.prep.normalize.normalize"))]
        done = run_pipeline(scan, steps, "--max-cpu-slices=3", status=status)
        if status != 0:
            return done.stderr
        assert all(line.startswith("warning:") for line in done.stderr.splitlines() if "TIFF" in line)
        out = tmp_path / "out"
        return saved_in(out), np.degrees(saved_in(out, dataset="angles")), done.stderr

    return run


def set_tags(path, **values):
    with tifffile.TiffFile(path, mode="r+") as file:
        for page in file.pages:
            for name, value in values.items():
                page.tags[name].overwrite(value)


def pack_bits(data):
    runs = [data[start : start + 100] for start in range(0, len(data), 100)]
    return b"".join(bytes([len(run) - 1]) + run for run in runs)


def lzw(data):
    """Literals alone, with the table cleared before its codes grow past 9 bits."""
    codes = [code for start in range(0, len(data), 200) for code in (256, *data[start : start + 200])]
    bits = "".join(f"{code:09b}" for code in (*codes, 257))
    return np.packbits([int(bit) for bit in bits]).tobytes()


def write_encoded(path, data, encode, predictor=1, **tags):
    """By itself tifffile has only deflate, so it gets finished strips, and then other tags."""
    strips = (encode(frame[top : top + 8]) for frame in data for top in range(0, len(frame), 8))
    layout = {"shape": data.shape, "dtype": data.dtype, "byteorder": data.dtype.str[0], "rowsperstrip": 8}
    write(path, strips, compression="zlib", predictor=predictor > 1, **layout)
    set_tags(path, **tags, **({"Predictor": predictor} if predictor > 1 else {}))


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("u1", {}),
        ("i1", {"compression": "zlib", "predictor": True}),
        ("u2", {"byteorder": ">", "rowsperstrip": 5}),
        (
            "u2",
            {"byteorder": ">", "compression": "zlib", "predictor": True, "rowsperstrip": 5, "bigtiff": True},
        ),
        ("u2", {"imagej": True, "byteorder": ">", "truncate": True}),
        ("u2", {"truncate": True}),
        ("i2", {"tile": (16, 32), "byteorder": ">"}),
        ("u4", {"tile": (16, 16), "compression": "zlib", "predictor": True}),
        ("i4", {"bigtiff": True}),
        ("f4", {"compression": "zlib"}),
        ("f8", {"byteorder": ">", "compression": "zlib", "rowsperstrip": 1}),
    ],
)
def test_each_layout_is_read_with_its_crop(load, tmp_path, dtype, options):
    data = frames(dtype)
    write(tmp_path / "scan.tif", data, **options)
    preview = {"angles": {"start": 1}, "detector_y": {"start": 6}, "detector_x": {"start": 17, "stop": 49}}
    values, _, _ = load(preview=preview, rotation_angles=even_angles(4))
    np.testing.assert_array_equal(values, data[1:, 6:, 17:49].astype("f4"))


@pytest.mark.parametrize(("number", "encode", "predictor"), [(5, lzw, 1), (5, lzw, 2), (32773, pack_bits, 1)])
def test_lzw_and_packbits(load, tmp_path, number, encode, predictor):
    def encode_strip(strip):
        stored = np.diff(strip, prepend=np.uint16(0)) if predictor == 2 else strip
        return encode(stored.astype(">u2").tobytes())

    write_encoded(tmp_path / "scan.tif", frames().astype(">u2"), encode_strip, predictor, Compression=number)
    np.testing.assert_array_equal(load()[0], frames())


@pytest.mark.parametrize(
    ("number", "encode", "order"), [(5, lzw, "<"), (8, zlib.compress, "<"), (8, zlib.compress, ">")]
)
def test_the_floating_point_predictor(load, tmp_path, number, encode, order):
    def encode_strip(strip):
        planes = (
            strip.astype(">u4")
            .view("u1")
            .reshape(len(strip), -1, 4)
            .transpose(0, 2, 1)
            .reshape(len(strip), -1)
        )
        return encode(np.diff(planes, prepend=np.uint8(0)).tobytes())

    bits = frames("f4").view("i4").astype(order + "i4")
    write_encoded(tmp_path / "scan.tif", bits, encode_strip, 3, Compression=number, SampleFormat=3)
    np.testing.assert_array_equal(load()[0], frames("f4"))


@pytest.mark.parametrize("options", [{}, {"compression": "zlib", "rowsperstrip": 2}])
def test_sinograms_are_the_same_as_from_hdf5(load, tmp_path, options):
    data = frames(shape=(20, 11, 50))
    write(tmp_path / "scan.tif", data, **options)
    with h5py.File(tmp_path / "scan.h5", "w") as file:
        file["exchange/data"] = data
    sort = step("tomopy.prep.stripe.remove_stripe_based_sorting", size=3)
    tiff, hdf5 = (
        load(name, then=[sort], rotation_angles=even_angles(20))[0] for name in ("scan.tif", "scan.h5")
    )
    np.testing.assert_array_equal(tiff, hdf5)


def test_a_folder_of_more_files_than_descriptors_is_read_in_natural_order(load, tmp_path):
    data = frames(shape=(150, 4, 30))
    for index, frame in enumerate(data):
        options = [{}, {"byteorder": ">"}, {"compression": "zlib"}][index % 3]
        write(tmp_path / f"scan/tomo_{index}.{'TIFF' if index == 9 else 'tif'}", frame, **options)
    write(tmp_path / "scan/DARK.tif", np.full((2, 4, 30), 3, "f4"))
    write(tmp_path / "scan/open_beam.tif", np.full((4, 30), 5, "u1"))
    (tmp_path / "scan/._tomo_1.tif").write_text("left by macOS")
    (tmp_path / "scan/notes.txt").write_text("words")
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (100, limits[1]))
    try:
        values, _, said = load(
            "scan", rotation_angles=even_angles(150), darks=None, flats={"file": "scan/open_beam.tif"}
        )
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    np.testing.assert_array_equal(values, (data.astype("f4") - 3) / 2)
    assert "warning" not in said


def test_guesses_are_told(load, tmp_path):
    for name, frame in zip(["a_1", "a_2", "a_3", "a_4", "a_5"], frames(), strict=True):
        write(tmp_path / f"scan/{name}.tif", frame, photometric="miniswhite")
        write(tmp_path / f"scan/{name}.tif", frame[::4, ::4], subfiletype=1, append=True)
    values, _, said = load("scan", flats=None)
    np.testing.assert_array_equal(values, frames())
    assert all(words in said for words in ["thumbnail", "inverted", "no flats"])


@pytest.mark.parametrize(
    ("data", "options", "cause"),
    [
        (frames("u1", (5, 30, 3)), {"photometric": "rgb"}, "3 samples"),
        (frames("f2"), {}, "16-bit floating-point"),
        (frames(), {"extratags": [(274, "H", 1, 4)]}, "orientation 4"),
        (frames(shape=(2, 3, 9, 30)), {"imagej": True}, "hyperstack"),
    ],
)
def test_what_would_be_misread_is_refused(load, tmp_path, data, options, cause):
    write(tmp_path / "scan.tif", data, **options)
    said = load(status=1)
    assert "page 0 of scan.tif" in said and cause in said


def test_faults_name_their_page(load, tmp_path):
    path = tmp_path / "scan.tif"
    write(path, frames(), compression="zlib")
    assert "user_defined" in load(status=1, rotation_angles="auto")
    with tifffile.TiffFile(path) as file:
        place = file.pages[3].dataoffsets[0] + 900
    whole = path.read_bytes()
    path.write_bytes(whole[:place] + b"damage" + whole[place + 6 :])
    assert "strip 0 of page 3 of scan.tif is damaged" in load(status=1)
    later = {"user_defined": {"start_angle": 0, "stop_angle": 90, "angles_total": 3}}
    assert "page 3 of" in load(status=1, preview={"angles": {"start": 2}}, rotation_angles=later)
    path.write_bytes(whole[:-100])
    assert "page 4 of scan.tif is truncated" in load(status=1)
    np.testing.assert_array_equal(
        load(preview={"angles": {"stop": 4}}, rotation_angles=even_angles(4))[0], frames()[:4]
    )
    path.write_bytes(whole[:place])
    assert "scan.tif is truncated" in load(status=1)
    path.write_bytes(whole)
    write(path, frames()[0, 1:], append=True)
    assert "page 5 of scan.tif is 36 x 50" in load(status=1)
    write(path, frames())
    set_tags(path, ImageWidth=2**31)
    assert "scan.tif" in load(status=1)


@pytest.mark.parametrize(
    "text",
    [
        b"-90\n0\n12.5\n100\n1e3",
        '\ufeffAngle (deg)\r\n\u221290\r\n\r\n+0\xa0\r\n"12.5"\r\n 100\xb0;;\r\n1E+03 # last\r\n'.encode(
            "utf-16-le"
        ),
    ],
)
def test_angles_from_a_file(load, tmp_path, text):
    write(tmp_path / "scan.tif", frames())
    (tmp_path / "angles.txt").write_bytes(text)
    _, angles, _ = load(rotation_angles={"file": "angles.txt"}, preview={"angles": {"stop": 4}})
    np.testing.assert_allclose(angles, [-90, 0, 12.5, 100], rtol=1e-6)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\n\n12,5\n", "angles.txt:3: '12,5' has a decimal comma"),
        ("0 10\n", "angles.txt:1: '0 10' holds more"),
        ("theta (mm)\n0\n", "angles.txt:1: 'theta (mm)' is not a number"),
        ("0\nnan\n", "angles.txt:2: 'nan' is not finite"),
        ("0\n#N/A\n2\n3\n4\n5\n", "angles.txt:2: '#N/A' is not a number"),
        ("0\n#DIV/0!\n2\n3\n4\n5\n", "angles.txt:2: '#DIV/0!' is not a number"),
        ("0\n90\n", "holds 2 angles"),
    ],
)
def test_an_unclear_list_of_angles_is_refused(load, tmp_path, text, cause):
    write(tmp_path / "scan.tif", frames())
    (tmp_path / "angles.txt").write_text(text)
    assert cause in load(status=1, rotation_angles={"file": "angles.txt"})
