"""The notebooks run from top to bottom outside the checkout, and are saved with their outputs."""

import json
import subprocess
from pathlib import Path

import pytest

LESSONS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
each_lesson = pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)


def saved_kinds(cell):
    kinds = (output.get("data", [output.get("name")]) for output in cell["outputs"])
    return sorted({kind for each in kinds for kind in each})


@each_lesson
def test_runs_and_gives_the_kinds_of_output_that_are_saved(path, tmp_path, served):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    saved = [saved_kinds(cell) for cell in cells if cell["cell_type"] == "code"]
    done = subprocess.run(
        ["run-script", Path(__file__).parents[1] / "support" / "run_lesson.py", path],
        cwd=tmp_path,
        env=served | {"IPYTHONDIR": str(tmp_path)},
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == saved
    assert any("text/html" in kinds for kinds in saved)


@each_lesson
def test_is_small_and_names_no_local_path(path):
    text = path.read_text(encoding="utf-8")
    assert len(text) < 250_000
    for local in (str(path.parents[1]), "ipykernel_", "site-packages", "/tmp/", "/home/"):
        assert local not in text
