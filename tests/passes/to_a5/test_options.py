"""The options of `loops-to-a5`, and its passes on other machines, against NumPy."""

import re
from dataclasses import replace

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.diagnostics import collect_remarks

X = np.random.default_rng(0).integers(-99, 99, (70, 300)).astype(np.float32)
AT = np.random.default_rng(1).integers(0, 300, (70, 90)).astype(np.int32)

TRANSPOSE = """func.func @f(%x: tensor<70x300xf32>) -> tensor<300x70xf32> {
  %e = tensor.empty() : tensor<300x70xf32>
  %y = linalg.transpose ins(%x : tensor<70x300xf32>) outs(%e : tensor<300x70xf32>)
      permutation = [1, 0]
  return %y : tensor<300x70xf32>
}"""
FLIP = """func.func @f(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = hfusion.flip %x : tensor<?x?xf32> flip_axis = 1 -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}"""
GATHER = """func.func @f(%x: tensor<70x300xf32>, %at: tensor<70x90xi32>) -> tensor<70x90xf32> {
  %e = tensor.empty() : tensor<70x90xf32>
  %y = hfusion.gather ins(%x, %at : tensor<70x300xf32>, tensor<70x90xi32>)
      outs(%e : tensor<70x90xf32>) axis = 1 -> tensor<70x90xf32>
  return %y : tensor<70x90xf32>
}"""
SUM = """func.func @f(%x: tensor<70x300xf32>) -> tensor<70xf32> {
  %zero = arith.constant dense<0.0> : tensor<70xf32>
  %y = linalg.reduce { arith.addf } ins(%x : tensor<70x300xf32>) outs(%zero : tensor<70xf32>)
      dimensions = [1]
  return %y : tensor<70xf32>
}"""
PROGRAMS = {
    "transpose": (TRANSPOSE, [X], X.T),
    "flip": (FLIP, [X], X[:, ::-1]),
    "gather": (GATHER, [X, AT], np.take_along_axis(X, AT, 1)),
    "sum": (SUM, [X], X.sum(1)),
}


def lowered(text, options, target=None):
    with collect_remarks():
        return hx.apply(text, f"hfusion-to-loops,loops-to-a5{{{options}}}", target=target)


def checked(name, options, target=None):
    text, inputs, expected = PROGRAMS[name]
    report = hx.run(lowered(text, options, target), inputs)
    np.testing.assert_array_equal(report.outputs["result0"], expected)
    return report


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize("options", ["tile=37,83", "tile=24,500 double_buffer=false cores=3"])
def test_a_given_tile_keeps_the_results(name, options):
    checked(name, options)


def test_both_sides_of_a_copy_have_one_layout_if_only_one_has_a_run_time_stride():
    text = """!rows = memref<8x100xf32, strided<[?, 1]>>
    func.func @f(%x: memref<70x300xf32>, %pitch: index, %y: memref<8x100xf32>) {
      %rows = memref.reinterpret_cast %x to offset: [0], sizes: [8, 100], strides: [%pitch, 1]
          : memref<70x300xf32> to !rows
      memref.copy %rows, %y : !rows to memref<8x100xf32>
      return
    }"""
    report = hx.run(lowered(text, "tile=4,1"), [X, 600, np.zeros((8, 100), np.float32)])
    np.testing.assert_array_equal(report.outputs["arg2"], X[:16:2, :100])


@pytest.mark.parametrize(("row", "is_bounded"), [("%i", True), ("0", False)])
def test_only_memory_bounds_a_loop_of_unknown_length(row, is_bounded):
    text = f"""func.func @f(%x: memref<70x300xf32>, %n: index, %sums: memref<64xf32>) {{
      %rows = memref.alloc() : memref<70x300xf32>
      %totals = memref.alloc() : memref<64xf32>
      memref.copy %x, %rows : memref<70x300xf32> to memref<70x300xf32>
      memref.copy %sums, %totals : memref<64xf32> to memref<64xf32>
      affine.for %i = 0 to %n {{ affine.for %j = 0 to 64 {{
        %v = affine.load %rows[{row}, %j] : memref<70x300xf32>
        %t = affine.load %totals[%j] : memref<64xf32>
        %s = arith.addf %t, %v : f32
        affine.store %s, %totals[%j] : memref<64xf32>
      }} }}
      memref.copy %totals, %sums : memref<64xf32> to memref<64xf32>
      return
    }}"""
    count, target = 70 if is_bounded else 71, replace(hx.A5, max_trip_count=70)
    report = hx.run(text, [X, count, np.zeros(64, np.float32)], target=target)
    expected = X.sum(0) if is_bounded else count * X[0]
    np.testing.assert_array_equal(report.outputs["arg2"], expected[:64])
    # A loop that may run too long for a vector function stays outside, and calls one each time.
    assert not report.remarks
    assert (report.statistics.cycles.vector < count * target.call_cycles) == is_bounded


def test_a_tile_names_the_dims_of_the_result():
    text = hx.to_mlir(lowered(TRANSPOSE, "tile=20,10"))
    assert re.search(r"hivm.hir.load ins\(\S+ : memref<10x20xf32, strided<\[300, 1\]", text)
    assert re.search(r"hivm.hir.store .* outs\(\S+ : memref<20x10xf32, strided<\[70, 1\]", text)


def test_a_nest_of_another_rank_gets_a_remark():
    row = FLIP.replace("@f", "@g").replace("?x?", "?").replace("axis = 1", "axis = 0")
    with collect_remarks() as remarks:
        hx.apply(FLIP + row, "hfusion-to-loops,loops-to-a5{tile=8,64}")
    (remark,) = remarks
    assert "this nest has rank 1 (?), so its tile is chosen by cost" in remark.message


def test_without_double_buffers_vector_code_does_not_hide_behind_dma():
    double, single = (
        checked("flip", f"tile=7,300 double_buffer={flag}").statistics.cycles
        for flag in ("true", "false")
    )
    assert double.total < double.dma + double.vector / 4
    assert single.total == pytest.approx(single.dma + single.vector)


def test_without_fusion_each_op_has_its_own_nest():
    twice = FLIP.replace("return %y", "%z = arith.negf %y : tensor<?x?xf32>\n  return %z")
    for flag, nests in (("true", 1), ("false", 2)):
        loops = hx.apply(twice, f"hfusion-to-loops{{fuse={flag}}}")
        assert hx.to_mlir(loops).count("memref.store") == nests
        np.testing.assert_array_equal(hx.run(loops, [X]).outputs["result0"], -X[:, ::-1])


@pytest.mark.parametrize(
    ("options", "machine", "message"),
    [
        ("tile=300,70 ub_bytes=65536", {}, "tile=300,70 does not fit in UB"),
        ("tile=100,70", {"dma_max_rows": 64}, "DMA moves at most 64 rows"),
        ("tile=4,4,4", {}, r"has rank 3, but this nest has rank 2 \(300x70\)"),
        ("tile=0,8", {}, "has a size below 1"),
        ("ub_bytes=0", {}, "not 0"),
        ("ub_bytes=100", {}, "leaves no room for buffers"),
        ("cores=65", {}, "1 to 64 cores, not 65"),
        ("cores=3", {"vector_cores": 2}, "1 to 2 cores, not 3"),
    ],
)
def test_what_cannot_be_honoured_is_refused_at_a_line(options, machine, message):
    with pytest.raises(hx.CompileError, match=rf"<input>:\d+:\d+: error: .*{message}"):
        lowered(TRANSPOSE, options, replace(hx.A5, **machine))


@pytest.mark.parametrize("machine", [hx.A5, replace(hx.A5, ub_bytes=16384)])
def test_more_ub_than_the_target_has_is_all_of_it(machine):
    with collect_remarks() as remarks:
        code = hx.apply(TRANSPOSE, "hfusion-to-loops,loops-to-a5{ub_bytes=262144}", target=machine)
    assert hx.to_mlir(code) == hx.to_mlir(hx.compile(TRANSPOSE, target=machine))
    assert [each.message for each in remarks] == [
        f"ub_bytes=262144 is taken as the target's {machine.ub_bytes}"
    ]


def test_a_tile_is_refused_where_nothing_is_tiled():
    with pytest.raises(hx.CompileError, match="tile=8 cannot be used: no nest is tiled"):
        lowered("func.func @f(%x: f32) -> f32 {\n  return %x : f32\n}", "tile=8")


@pytest.mark.parametrize("name", PROGRAMS)
@pytest.mark.parametrize(
    "machine",
    [
        {"register_bytes": 64, "ub_bytes": 8192, "dma_max_rows": 31},
        {"register_bytes": 512, "ub_bytes": 32768, "dma_burst_bytes": 256},
    ],
    ids=["narrow", "wide"],
)
def test_tiles_keep_to_the_limits_of_the_target(name, machine):
    """The simulator refuses a transfer or an address that the target does not have."""
    checked(name, "cores=1", replace(hx.A5, **machine))


def test_a_larger_ub_is_used():
    text = TRANSPOSE.replace("70", "700")
    pipeline, larger = "hfusion-to-loops,loops-to-a5{double_buffer=false}", {"ub_bytes": 2**21}
    assert "%tile" in hx.to_mlir(hx.apply(text, pipeline))
    assert "%tile" not in hx.to_mlir(hx.apply(text, pipeline, target=replace(hx.A5, **larger)))
