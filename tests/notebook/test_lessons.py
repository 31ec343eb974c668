"""The notebooks run from top to bottom outside the checkout, and are saved with their outputs."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

LESSONS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def outputs(notebook):
    """The kinds of output of each cell."""
    return [
        [sorted(output.get("data", [output.get("name")])) for output in cell.outputs]
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


@each_lesson
def test_runs_and_gives_the_kinds_of_output_that_are_saved(path, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(path, as_version=4)
    saved = outputs(notebook)
    where = {"metadata": {"path": str(tmp_path)}}
    NotebookClient(notebook, resources=where, coalesce_streams=True).execute()
    assert outputs(notebook) == saved
    assert any("text/html" in kinds for cell in saved for kinds in cell)


@each_lesson
def test_is_small_and_names_no_local_path(path):
    text = path.read_text(encoding="utf-8")
    assert len(text) < 250_000
    for local in (str(path.parents[1]), "ipykernel_", "site-packages", "/tmp/", "/home/"):
        assert local not in text
