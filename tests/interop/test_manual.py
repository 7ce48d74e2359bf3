"""The manual against the program: its commands run, its links lead somewhere, and it leaves nothing out."""

import csv
import re

import pytest
from support import ROOT, commands_in, flags_in, report_in, run_examples

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def prose_of(page):
    return re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def keys_in(value):
    if isinstance(value, list):
        return set().union(*map(keys_in, value))
    if isinstance(value, dict):
        return set(value).union(*(keys_in(item) for key, item in value.items() if key != "side_outputs"))
    return set()


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """The folder that the tutorial's commands have run in."""
    folder = tmp_path_factory.mktemp("tutorial")
    run_examples(ROOT / "docs/tutorial.md", folder)
    return folder


def test_the_tutorial_makes_what_it_says(tutorial):
    listed = re.findall(r"^\| `([^`]+)` \|", (ROOT / "docs/tutorial.md").read_text(), re.MULTILINE)
    assert len(listed) == 4
    for name in [*(f"out/first/{name}" for name in listed), "slice.png", "centres.png", "job.sh"]:
        assert (tutorial / name).exists(), name
    assert len(list((tutorial / "out/rings").glob("images_sweep_reconstruct*/*.tif"))) == 3
    with (tutorial / "visit/batch.csv").open() as table:
        centres = [float(row["centre"]) for row in csv.DictReader(table)]
    assert centres == pytest.approx([97, 97], abs=0.5)


def test_every_key_of_the_report_is_described(tutorial):
    keys = keys_in(report_in(tutorial / "out/first"))
    assert {key for key in keys if not re.search(rf"[`.]{key}`", MANUAL)} == set()


def test_every_command_has_an_example_and_is_described_with_its_flags(sinoflow):
    listing = sinoflow("--help").stdout
    assert "Example" in listing
    for command in commands_in(listing):
        text = sinoflow(command, "--help").stdout
        assert re.search(rf"Example:\s+sinoflow {command} ", text), command
        assert f"`{command}" in (ROOT / "docs/usage.md").read_text(), command
        assert {flag for flag in flags_in(text) if flag not in MANUAL} == set(), command


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose_of(page)):
            name, _, anchor = target.partition("#")
            path = page.parent / name if name else page
            assert path.exists(), f"{page.name}: {target}"
            assert not anchor or anchor in anchors_of(path), f"{page.name}: {target}"
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []
