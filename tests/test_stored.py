"""Text and arrays that version 0.1.0 wrote still open and run. Add files; never edit them.

In `data/released`, each `NAME.FORM.mlir` gave `NAME.outputs.npz` for `NAME.inputs.npz`.
"""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.cli.main import main

FOLDER = Path(__file__).parent / "data" / "released"
FILES = sorted(path.name for path in FOLDER.glob("*.mlir"))
GRIDS = {"stereo": "3"}
# Text from the middle of the back end ran only after the rest of it.
REMAINING_PASSES = {
    "tiled": "a5-place,a5-vectorize,a5-synchronise",
    "vectorized": "a5-synchronise",
}


@pytest.mark.parametrize("file", FILES)
def test_stored_text_opens_whole(file):
    text = (FOLDER / file).read_text("utf-8")
    again = hx.to_mlir(hx.parse(text), generic=".generic." in file)
    assert again.split() == text.split()


@pytest.mark.parametrize("file", FILES)
def test_stored_text_gives_the_stored_arrays(file, tmp_path):
    name, form, _ = file.split(".")
    program, outputs = FOLDER / file, tmp_path / "outputs.npz"
    if passes := REMAINING_PASSES.get(form):
        finished = hx.to_mlir(hx.apply(program.read_text("utf-8"), passes))
        (program := tmp_path / file).write_text(finished, "utf-8")
    options = ["--inputs", FOLDER / f"{name}.inputs.npz", "--grid", GRIDS.get(name, "1")]
    assert main(list(map(str, ["run", program, "--outputs", outputs, *options]))) == 0
    with np.load(outputs) as got, np.load(FOLDER / f"{name}.outputs.npz") as stored:
        for key, expected in stored.items():
            np.testing.assert_array_equal(got[key], expected, strict=True)
