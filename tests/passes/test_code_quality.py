"""Shapes on which a plain lowering would be slow. All figures are modelled, none is timed."""

import pytest

import hfusion_xdsl
from benchmarks import programs
from hfusion_xdsl import target


def run(text):
    report = hfusion_xdsl.run(text)
    assert report.matches
    assert not report.remarks
    return report


def over_dma(report):
    moved = sum(array.nbytes for array in (*report.inputs.values(), *report.outputs.values()))
    return report.statistics.cycles.total / (moved / target.A5.dma_bytes_per_cycle)


@pytest.mark.parametrize(("a", "b"), [(3, 4), (8, 4), (1, 61)])
def test_a_long_concat_of_short_rows_moves_whole_bursts(a, b):
    x, y, z = (f"tensor<9000x{width}xf32>" for width in (a, b, a + b))
    report = run(
        f"func.func @f(%x: {x}, %y: {y}) -> {z} {{\n"
        f"%0 = tensor.concat dim(1) %x, %y : ({x}, {y}) -> {z}\nreturn %0 : {z}\n}}"
    )
    assert over_dma(report) < 1.25


@pytest.mark.parametrize(
    ("program", "most"),
    [
        (programs.flip((16, 256), "f32"), 1.02),
        (programs.concat((16, 500), "f32", (1, 1, 1)), 1.4),
        (programs.concat((64,), "f16", (33, 77, 18)), 1.3),
        (programs.concat((32,), "f32", (20, 20)), 1.15),
        (programs.pad((60, 30), "f32", (1, 1), (1, 1)), 1.3),
        (programs.transpose((32, 32, 16), "f32", (1, 0, 2)), 1.05),
    ],
    ids=lambda each: getattr(each, "title", None),
)
def test_a_program_that_fits_in_ub_still_overlaps_and_fills_its_bursts(program, most):
    assert over_dma(run(program.function())) < most


def test_a_source_that_fits_only_once_is_loaded_once():
    report = run("""!data = tensor<2x32768xf32>
    func.func @f(%x: !data, %i: tensor<2x32768xi32>) -> !data {
      %e = tensor.empty() : !data
      %0 = hfusion.gather ins(%x, %i : !data, tensor<2x32768xi32>) outs(%e : !data) axis = 1 -> !data
      return %0 : !data
    }""")
    assert over_dma(report) < 1.15


@pytest.mark.parametrize(
    ("rows", "columns", "most", "most_in_tiles"),
    [(33, 77, 210, 220), (1024, 4, 130, 130), (64, 64, 140, 150)],
)
def test_a_transpose_takes_about_two_instructions_a_register(rows, columns, most, most_in_tiles):
    """Rows of 33 take five, to fill the lanes of each gather, which halves their cycles."""
    x, y = f"tensor<{rows}x{columns}xf32>", f"tensor<{columns}x{rows}xf32>"
    text = (
        f"func.func @f(%x: {x}) -> {y} {{\n%e = tensor.empty() : {y}\n"
        f"%0 = linalg.transpose ins(%x : {x}) outs(%e : {y}) permutation = [1, 0]\nreturn %0 : {y}\n}}"
    )
    one_tile = hfusion_xdsl.apply(text, "hfusion-to-loops,loops-to-a5{double_buffer=false}")
    report = hfusion_xdsl.run(one_tile)
    assert report.statistics.vector_instructions <= most
    in_tiles = run(text).statistics
    assert in_tiles.cycles.total <= report.statistics.cycles.total
    assert in_tiles.vector_instructions <= most_in_tiles


def test_chained_interleaves_do_not_fuse_without_end():
    lines = ["func.func @f(%v0: tensor<2x256xi32>) -> tensor<2x256xi32> {"]
    for n in range(6):
        lines += [
            f"%{half}{n} = tensor.extract_slice %v{n}[0, {at}] [2, 128] [1, 1] : tensor<2x256xi32> to tensor<2x128xi32>"
            for half, at in (("a", 0), ("b", 128))
        ]
        lines += [
            f"%{op}{n} = arith.{op}i %a{n}, %b{n} : tensor<2x128xi32>" for op in ("add", "sub")
        ]
        lines += [
            f"%v{n + 1} = hfusion.interleave %add{n}, %sub{n} : tensor<2x128xi32>, tensor<2x128xi32> -> tensor<2x256xi32>"
        ]
    report = run("\n".join([*lines, "return %v6 : tensor<2x256xi32>", "}"]))
    assert report.statistics.vector_instructions < 250


def test_a_transpose_of_bytes_gathers_them_in_pairs():
    report = run("""!bytes = tensor<256x256xi8>
    func.func @f(%x: !bytes) -> !bytes {
      %e = tensor.empty() : !bytes
      %0 = linalg.transpose ins(%x : !bytes) outs(%e : !bytes) permutation = [1, 0]
      return %0 : !bytes
    }""")
    assert report.statistics.instructions["ave.hir.vgather"] == 256
