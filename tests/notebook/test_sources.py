"""Where each element comes from, against NumPy on arrays of indices."""

from pathlib import Path

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.execution.engine.signature import find_entry
from hfusion_xdsl.language import jit, tl
from hfusion_xdsl.notebook import provenance, show_sources
from support.pages import page

EXAMPLES = Path(__file__).parents[2] / "examples"


def labels(letter, *shape):
    return np.array([f"{letter}{n}" for n in range(np.prod(shape))], object).reshape(shape)


def result(figure):
    """The cells of the last table, without their headings."""
    return [row[1:] for row in page(figure).all("table")[-1].rows()[1:]]


@jit
def chain(a, b):
    return tl.flip(tl.interleave(a, b), 1).T


@pytest.mark.parametrize("level", ["tensor", "loops", "a5"])
@pytest.mark.parametrize("dtype", ["fp32", "int1"])
def test_a_chain_of_moves_at_each_level(level, dtype):
    module = getattr(chain.compile(f"{dtype}[5, 3]", f"{dtype}[5, 3]"), level)
    expected = np.stack([labels("a", 5, 3), labels("b", 5, 3)], -1).reshape(5, 6)[:, ::-1].T
    assert result(show_sources(module)) == expected.tolist()


def test_equal_values_are_told_apart():
    zeros = np.zeros((1, 2), np.int8)
    assert result(show_sources(chain.compile(zeros, zeros))) == [["b1"], ["a1"], ["b0"], ["a0"]]


def test_a_gather_follows_its_indices_and_a_miss_keeps_init():
    text = """
    func.func @main(%x: tensor<5xf32>, %i: tensor<3xi32>, %init: tensor<3xf32>) -> tensor<3xf32> {
      %r = hfusion.gather ins(%x, %i, %init : tensor<5xf32>, tensor<3xi32>, tensor<3xf32>) axis = 0 -> tensor<3xf32>
      return %r : tensor<3xf32>
    }"""
    assert result(show_sources(text, [[0.0] * 5, [4, 9, 1], [0.0] * 3])) == [
        ["a4b0", "b1c1", "a1b2"]
    ]


def test_arithmetic_has_several_sources():
    @jit
    def mirror_sum(x, scale):
        return (x + tl.flip(x, 0)) * scale

    figure = show_sources(mirror_sum.compile("fp32[5]", "fp32"))
    assert result(figure) == [["a0a4b", "a1a3b", "a2b", "a1a3b", "a0a4b"]]


def test_many_sources_are_given_as_a_box():
    @jit
    def row_sums(x):
        return tl.sum(x, 1)

    figure = show_sources(row_sums.compile("fp32[2, 50]"))
    assert result(figure) == [["a0…49", "a50…99"]]
    assert "stands for several" in page(figure).text


def test_an_address_is_not_traced_and_padding_shows_its_value():
    text = """
    func.func @main(%x: tensor<6xi32>, %at: index) -> tensor<3xi32> {
      %seven = arith.constant dense<7> : tensor<1xi32>
      %part = tensor.extract_slice %x[%at] [2] [1] : tensor<6xi32> to tensor<2xi32>
      %r = tensor.concat dim(0) %part, %seven : (tensor<2xi32>, tensor<1xi32>) -> tensor<3xi32>
      return %r : tensor<3xi32>
    }"""
    figure = show_sources(text, [list(range(6)), 3])
    assert result(figure) == [["a3", "a4", "7"]]
    assert "%at (arg1) decides addresses" in page(figure).text


def test_a_buffer_changed_in_place_by_each_program_of_a_grid():
    text = """
    func.func @main(%x: memref<?xf32>, %gx: i32, %gy: i32, %gz: i32, %px: i32, %py: i32, %pz: i32)
        attributes {global_kernel = "local"} {
      %c2 = arith.constant 2 : index
      %i = arith.index_cast %px : i32 to index
      %j = arith.addi %i, %c2 : index
      %v = memref.load %x[%j] : memref<?xf32>
      memref.store %v, %x[%i] : memref<?xf32>
      return
    }"""
    figure = show_sources(text, [np.arange(4, dtype=np.float32).reshape(2, 2)], grid=2)
    assert result(figure) == [["a2", "a3"], ["a2", "a3"]]


@pytest.mark.parametrize("shape", ["0x4x", "4x0x", ""])
def test_empty_and_rank_0(shape):
    text = f"func.func @main(%x: tensor<{shape}f32>) -> tensor<{shape}f32> {{ return %x : tensor<{shape}f32> }}"
    cells = [cell for row in result(show_sources(text)) for cell in row]
    assert cells == ([] if shape else ["a"])


def test_a_large_input_is_cut_and_says_so():
    figure = show_sources((EXAMPLES / "flip_interleave.mlir").read_text())
    rows = result(figure)
    assert rows[0][:2] == ["b499", "a499"] and rows[-1][-2:] == ["b31500", "a31500"]
    assert "cut down" in page(figure).text and len(figure.html()) < 60_000


def test_tracing_stops_at_its_budget(monkeypatch):
    monkeypatch.setattr(provenance, "BUDGET", 1000)
    figure = show_sources(chain.compile("fp32[2, 3]", "fp32[2, 3]"))
    assert "tracing arg0 would take too long" in page(figure).text


def test_sources_found_by_bits_are_those_found_one_by_one():
    @jit
    def mix(x):
        return x + x.T + tl.flip(x, 1)

    module = hx.parse(hx.to_mlir(mix.compile("fp32[3, 3]").tensor))
    inputs = {"arg0": np.ones((3, 3), np.float32)}
    tracer = provenance.Tracer(module, find_entry(module, None), inputs, (1, 1, 1))
    found = tracer.sources("arg0", [("result0", index) for index in np.ndindex(3, 3)])
    assert found == {
        ("result0", (i, j)): sorted({(i, j), (j, i), (i, 2 - j)}) for i, j in np.ndindex(3, 3)
    }
