"""Triton's convention, and the author's own bugs. Each dump is Triton-Ascend's, with line info."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx

DATA = Path(__file__).parents[1] / "data" / "triton"
WORKING = Path(__file__).parents[2] / "examples" / "triton"
LEFT = np.arange(600, dtype=np.int16)
TILE = np.arange(512, dtype=np.float32).reshape(16, 32)


def dump(folder):
    return (folder / "kernel.ttadapter").read_text()


def stereo(text, level="tensor", left=LEFT):
    return hx.run(text, [left, left * 3, np.zeros((600, 2), np.int16), 600], level, grid=3)


def window(text, first, level="tensor"):
    inputs = {"arg2": TILE, "arg3": np.zeros((2, 4, 32), np.float32), "arg4": first}
    return hx.run(text, inputs, level, grid=(2, 1, 1))


@pytest.mark.parametrize("level", ["tensor", "loops", "a5"])
def test_working_kernels(level):
    report = stereo(dump(WORKING), level)
    assert (report.compared, report.mismatch) == (level != "tensor", None)
    np.testing.assert_array_equal(report.outputs["arg4"], np.stack([LEFT, LEFT * 3], axis=1))
    got = window(dump(DATA / "window"), 5, level).outputs["arg3"]
    np.testing.assert_array_equal(got, [2 * TILE[5:9], 2 * TILE[6:10]])


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_load_mask", "11:19: error: read out of bounds: element 767 of arg2, which has 600 elements, in program (2, 0, 0)"),
        ("no_store_mask", "14:26: error: write out of bounds: element 1535 of arg4, which has 1200 elements, in program (2, 0, 0)"),
        ("same_address", "14:26: error: race: element 0 of arg4 gets 256 here, but 0 from program (0, 0, 0), in program (1, 0, 0)"),
    ],
)  # fmt: skip
def test_a_bug_is_shown_at_its_line(name, message, monkeypatch):
    monkeypatch.chdir(DATA / name)
    with pytest.raises(hx.CompileError) as caught:
        stereo(dump(DATA / name), "a5")
    head, quoted, *_ = str(caught.value).splitlines()
    assert head == f"kernel.py:{message}"
    assert quoted == Path("kernel.py").read_text().splitlines()[int(message[:2]) - 1]


def test_programs_may_write_the_same_value():
    inputs = [np.ones(768, np.int16), np.ones(768, np.int16), np.zeros(600, np.int16), 768]
    report = hx.run(dump(DATA / "same_address"), inputs, "tensor", grid=3)
    assert report.outputs["arg4"].tolist() == [1] * 512 + [0] * 88


def test_a_buffer_that_was_never_filled():
    lines = dump(DATA / "window").splitlines()
    broken = "\n".join(line for line in lines if "bind_buffer" not in line)
    message = r"^kernel.py:16:\d+: error: an uninitialised .* arg3\[0\], in program \(0, 0, 0\)"
    with pytest.raises(hx.CompileError, match=message):
        window(broken, 5)


def test_a_runtime_offset_that_breaks_a_rule():
    with pytest.raises(hx.CompileError, match=r"^kernel.py:15:\d+: error: .*rule.* \(1, 0, 0\)"):
        window(dump(DATA / "window"), 12)


def test_pointers_of_unknown_size_need_inputs():
    with pytest.raises(hx.CompileError, match=r"cannot make up arg2, .* --inputs"):
        hx.run(dump(WORKING), level="tensor")


def test_each_point_of_a_grid_runs_once():
    text = """func.func @k(%lock: memref<?xi8>, %space: memref<?xi8>, %out: memref<2x3x4xi32>,
        %nx: i32, %ny: i32, %nz: i32, %x: i32, %y: i32, %z: i32)
        attributes {SyncBlockLockArgIdx = 0 : i64, WorkspaceArgIdx = 1 : i64} {
      %i = arith.index_cast %x : i32 to index
      %j = arith.index_cast %y : i32 to index
      %k = arith.index_cast %z : i32 to index
      %old = memref.load %out[%i, %j, %k] : memref<2x3x4xi32>
      %new = arith.addi %old, %ny : i32
      memref.store %new, %out[%i, %j, %k] : memref<2x3x4xi32>
      return
    }"""
    report = hx.run(text, [np.ones((2, 3, 4), np.int32)], "loops", grid=(2, 3, 4))
    assert (report.outputs["arg2"] == 4).all()
