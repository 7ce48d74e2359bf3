"""report.html as a real browser shows it."""

import base64
import io
import json
import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import h5py
import numpy as np
import pytest
from browser import Browser
from discs import OFFSET_TURN, write_discs
from PIL import Image
from support import LOADER, report_in, saved_in, step

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")

HOSTILE = "<script>alert(1)<script>\"'><img src=x onerror=alert(1)>&amp;{0}#?%41" + "w" * 80
NORMALIZE = step("httomolibgpu.prep.normalize.normalize")


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    started = Browser(CHROMIUM, tmp_path_factory.mktemp("profile"))
    yield started
    started.close()


@pytest.fixture
def run(phantom, run_pipeline, tmp_path):
    """Run a pipeline on a phantom, and return the page's path."""
    phantom(90, 20, 96)

    def page_of(pipeline, *flags, scan="scan.nxs", status=0):
        run_pipeline(scan, pipeline, *flags, status=status)
        return tmp_path / "out/report.html"

    return page_of


def pictures(browser):
    found = browser.each("img", "[e.alt, e.src, e.naturalWidth]")
    images = {alt: Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))) for alt, url, _ in found}
    assert [width for _, _, width in found] == [image.width for image in images.values()]
    return {alt: np.asarray(image) for alt, image in images.items()}


def assert_shows(picture, values):
    """The grey levels are a rising straight line of the values, but for the few that are clipped."""
    assert picture.shape == values.shape
    inside = (picture > 0) & (picture < 255)
    assert inside.mean() > 0.5
    slope, offset = np.polyfit(values[inside].astype(float), picture[inside], 1)
    assert slope > 0
    np.testing.assert_allclose(picture, np.clip(slope * values + offset, 0, 255), atol=1.1)


def assert_stands_alone(browser, page):
    urls = [event["request"]["url"] for event in browser.heard("Network.requestWillBeSent")]
    assert [url for url in urls if not url.startswith("data:")] == [page.as_uri()]
    assert browser.heard("Log.entryAdded") == []
    assert browser.value("document.scripts.length") == 0
    assert browser.value("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_the_pictures_are_the_middle_planes_of_the_scan_and_the_volume(run, browser, tmp_path):
    page = run("standard")
    browser.open(page)
    shown = pictures(browser)
    volume = saved_in(page.parent)
    with h5py.File(tmp_path / "scan.nxs") as file:
        detector = file["entry/instrument/detector"]
        projections = detector["data"][...][detector["image_key"][...] == 0]
    planes = {
        "Slice 10": volume[:, 10],
        "Upright cut at y = 48": volume[48],
        "Upright cut at x = 48": volume[:, :, 48].T,
        "Around the axis": volume[:, 10],
        "Projection 45": projections[45],
        "Sinogram 10": projections[:, 10],
    }
    assert list(shown) == list(planes)
    for name, values in planes.items():
        assert_shows(shown[name], values)


def test_it_has_its_charts_and_fits_wide_and_narrow_in_light_and_dark(run, browser):
    page = run("standard", "--max-memory", "least")
    report = report_in(page.parent)
    backgrounds = set()
    for width, scheme in [(1280, "light"), (360, "dark")]:
        browser.open(page, width, scheme)
        assert_stands_alone(browser, page)
        backgrounds.add(browser.value("getComputedStyle(document.body).backgroundColor"))
        assert all(
            browser.each(".chart > svg", "e.ariaLabel && e.querySelector('.series').points.length > 1")
        )
    assert len(backgrounds) == 2
    assert browser.each(".chart", "e.closest('[id]').id") == ["histogram", "centre", "memory"]
    assert len(browser.each("#memory line.mark", "0")) == len(report["sections"])
    assert browser.each("#memory text.limit", "e.textContent")[0].startswith("budget")
    methods = [method["method"] for section in report["sections"] for method in section["methods"]]
    rest = [
        "Opening, survey, plan and report",
        "Preparing and finishing",
        "Waiting for input",
        "Waiting for output",
    ]
    assert browser.each("#time th", "e.firstChild.data.trim()") == [*methods, *rest, "reading", "writing"]
    assert all("limited by" in note for note in browser.each("#time li", "e.textContent"))
    assert browser.each("#pipeline pre", "e.textContent") == [(page.parent / "standard.yaml").read_text()]


def test_a_probe_alone_shows_its_sinogram_and_the_dip_at_the_answer(run, browser):
    browser.open(run([LOADER, NORMALIZE, step("tomopy.recon.rotation.find_center_vo", ind=7)]))
    assert "Sinogram 7" in pictures(browser)
    # The score also falls towards the edges of the detector. In SVG, y points down.
    lowest = "[...e.points].filter(p => p.x > 30 && p.x < 70).reduce((a, b) => a.y > b.y ? a : b).x"
    dips = browser.each("#centre .series", lowest)
    marks = browser.each("#centre line.mark", "parseFloat(e.getAttribute('x1'))")
    assert dips == [pytest.approx(marks[0], abs=1), pytest.approx(marks[1], abs=0.01)]


@pytest.mark.parametrize("pipeline", ["full-turn", "standard"])
def test_a_full_turn_shows_the_best_match_at_the_answer(run, browser, tmp_path, pipeline):
    write_discs(tmp_path / "turn.h5", *OFFSET_TURN)
    browser.open(run(pipeline, scan="turn.h5"))
    assert browser.each("#centre .chart > p:last-child", "e.textContent")[0] == "Column"
    points = np.array(browser.each("#centre .series", "[...e.points].map(p => [p.x, p.y])")[0])
    best = points[:, 1].argmin()
    mark = browser.each("#centre line.mark", "parseFloat(e.getAttribute('x1'))")[0]
    assert points[best, 0] == pytest.approx(mark, abs=1.5)
    label = float(browser.each("#centre text.mark", "e.textContent")[0])
    assert label == pytest.approx(45.5, abs=0.3)


def test_a_sweep_shows_its_middle_value(run, browser):
    browser.open(run("fast", "--set", "reconstruct.center=!Sweep [40, 47.5, 55]"))
    assert next(iter(pictures(browser))) == "With center: 47.5"


def test_hostile_names_stay_text(run, browser, tmp_path):
    scan = HOSTILE + os.fsdecode(b"\xc3<b>.nxs")
    (tmp_path / "scan.nxs").rename(tmp_path / scan)
    steps = [NORMALIZE, step("httomolib.misc.rescale.rescale_to_int")]
    steps += [step("httomolib.misc.images.save_to_images", subfolder_name=HOSTILE)]
    (tmp_path / HOSTILE).write_text(json.dumps([LOADER, *steps]))
    page = run(HOSTILE, scan=scan)
    browser.open(page, 360)
    assert_stands_alone(browser, page)
    assert browser.value("document.title") == HOSTILE + "\ufffd<b>.nxs: completed"
    assert browser.each("[onerror], h1 b", "0") == []
    assert browser.each("#pipeline pre", "e.textContent") == [(page.parent / HOSTILE).read_text()]
    targets = [Path(unquote(urlparse(url).path)) for url in browser.each("#files a", "e.href")]
    assert targets[0] == page.parent / f"{HOSTILE}8bit_tif"
    assert all(target.exists() for target in targets)


def test_a_failure_replaces_the_page_and_its_message_stays_text(run, browser, tmp_path):
    run("fast")
    with h5py.File(tmp_path / "scan.nxs", "r+") as file:
        file["entry/instrument/detector/data"][...] = 7
    finder = step("httomolibgpu.recon.rotation.find_center_pc")
    (tmp_path / HOSTILE).write_text(json.dumps([LOADER, finder]))
    page = run(HOSTILE, status=1)
    browser.open(page, 360)
    assert_stands_alone(browser, page)
    error = report_in(page.parent)["error"]
    assert HOSTILE in error
    assert browser.each("#status, #ending pre", "e.textContent") == ["failed", error]
