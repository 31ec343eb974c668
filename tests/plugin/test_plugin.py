"""A package of one op, found through its entry point by commands that know nothing of it."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

PACKAGE = Path(__file__).parent / "package"
PROGRAM = """
func.func @main(%x: tensor<8x5x70xf32>) -> tensor<2x10x140xf32> {
  %big = pixel.shuffle %x : tensor<8x5x70xf32> -> tensor<2x10x140xf32>
  %r = hfusion.flip %big : tensor<2x10x140xf32> flip_axis = 1 -> tensor<2x10x140xf32>
  return %r : tensor<2x10x140xf32>
}
"""


@pytest.fixture
def command(tmp_path):
    """Installs the package as pip would, and runs commands that can see it."""
    project = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]
    site = tmp_path / "site"
    info = site / f"pixel_ops-{project['version']}.dist-info"
    info.mkdir(parents=True)
    shutil.copy(PACKAGE / "pixel_ops.py", site)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    with open(info / "entry_points.txt", "w") as file:
        for group, entries in project["entry-points"].items():
            print(f"[{group}]", *(f"{k} = {v}" for k, v in entries.items()), sep="\n", file=file)
    (tmp_path / "in.mlir").write_text(PROGRAM)
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    commands = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(name, *arguments):
        done = subprocess.run(
            [shutil.which(name, path=commands), *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": path, "PATH": commands},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_stock_xdsl_opt_lowers_the_op_to_vector_code(command, tmp_path):
    passes = "hfusion-to-loops,loops-to-a5"
    command("xdsl-opt", "in.mlir", "-p", passes, "-t", "bishengir", "-o", "a5.mlir")
    code = (tmp_path / "a5.mlir").read_text()
    assert "ave.hir." in code and "pixel." not in code and "memref.load" not in code

    x = np.arange(8 * 5 * 70, dtype=np.float32).reshape(8, 5, 70)
    np.savez(tmp_path / "in.npz", arg0=x)
    command("hfusion", "run", "a5.mlir", "--inputs", "in.npz", "--outputs", "out.npz")
    shuffled = x.reshape(2, 2, 2, 5, 70).transpose(0, 3, 1, 4, 2).reshape(2, 10, 140)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["result0"], shuffled[:, ::-1])


def test_hfusion_runs_the_op_and_draws_its_views(command, tmp_path):
    assert "bit for bit" in command("hfusion", "run", "in.mlir", "--report", "views.html")
    # Row 0 of the result is row 9 of the shuffle: channel 2, row 4.
    assert "← arg0[2, 4, 0]" in (tmp_path / "views.html").read_text(encoding="utf-8")


def test_its_lit_tests_pass(command, tmp_path):
    pytest.importorskip("lit")
    shutil.copytree(PACKAGE / "tests", tmp_path / "tests")
    with open(tmp_path / "tests" / "lit.cfg", "a") as config:  # Here PYTHONPATH finds the package.
        config.write("import os; config.environment = dict(os.environ)\n")
    assert "PASS: pixel-ops :: shuffle.mlir (1 of 1)" in command("lit", "-a", "tests")


def test_the_package_is_short():
    assert len((PACKAGE / "pixel_ops.py").read_text().splitlines()) <= 30
