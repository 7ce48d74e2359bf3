"""The manual's notebook and examples run."""

import re
import shutil

import nbformat
from helpers import PROGRAM, ROOT, python
from nbclient import NotebookClient


def run_cells(notebook, monkeypatch):
    monkeypatch.setenv("PATH", str(PROGRAM.parent), prepend=":")
    NotebookClient(notebook, timeout=120).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_the_example_shows_a_scan_a_plan_and_a_run(monkeypatch):
    outputs = run_cells(nbformat.read(ROOT / "docs/example.ipynb", 4), monkeypatch)
    shown = {
        output.data["text/plain"].split()[0]: output.data.get("text/html", "")
        for output in outputs
        if output.output_type == "execute_result"
    }
    assert shown["<sinoflow.Scan"].count("<img") == 2
    assert any("<svg" in text for text in shown.values())
    assert "<img" in shown["<sinoflow.Run"]
    assert not [output for output in outputs if output.get("name") == "stderr"]


def test_long_work_shows_a_bar_in_its_cell(scan, monkeypatch):
    source = f"""
import time, sinoflow
bars = []
publisher = get_ipython().display_pub
publish = publisher.publish
publisher.publish = lambda data, **more: (bars.append(data["text/html"]), publish(data, **more))
@sinoflow.method
def slow(data):
    time.sleep(0.04)
    return data
steps = [sinoflow.methods.flat_field, slow, sinoflow.methods.reconstruct]
sinoflow.reconstruct({str(scan)!r}, steps, max_cpu_slices=1)
assert 'max="40"></progress>' in bars[0] and bars[-1] == "" and len(set(bars)) > 2, bars
"""
    outputs = run_cells(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), monkeypatch)
    assert [output.output_type for output in outputs] == ["display_data"]


def test_the_examples_of_the_manual_run(phantom):
    shutil.copy(phantom(181, 128, 128), "scan.nxs")
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) > 3
    assert python("".join(examples)).stderr == ""
