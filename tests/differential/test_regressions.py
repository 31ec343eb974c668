"""A small program for each kind of fault that random programs have found."""

import numpy as np
import pytest

import hfusion_xdsl as hx
from differential.arrays import DTYPES, data
from differential.case import Case


def inputs(*kinds):
    return [data(*each, seed) for seed, each in enumerate(kinds)]


def cast(values, source, target, attributes):
    """`hfusion.cast` at level a5, which must agree with the reference."""
    x, y = (f"tensor<{len(values)}x{element}>" for element in (source, target))
    report = hx.run(
        f"""func.func @main(%x: {x}) -> {y} {{
          %init = tensor.empty() : {y}
          %r = hfusion.cast {{{attributes}}} ins(%x : {x}) outs(%init : {y}) -> {y}
          return %r : {y}
        }}""",
        [np.array(values, DTYPES[source])],
    )
    assert report, report
    return report.outputs["result0"].astype(np.float64)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("floor", [448, np.nan]),
        ("ceil", [np.nan, -448]),
        ("trunc", [448, -448]),
        ("odd", [448, -448]),
    ],
)
def test_directed_cast_to_a_type_without_infinity(mode, expected):
    values = [1000, -1000, np.inf, -np.inf, np.nan]
    got = cast(values, "f32", "f8E4M3FN", f"round_mode = #hfusion.round_mode<{mode}>")
    np.testing.assert_array_equal(got, [*expected, np.nan, np.nan, np.nan])


def test_truncwithoverflow_to_i64_is_signed_whatever_the_cast():
    how = "cast = #hfusion.type_fn<cast_unsigned>, round_mode = #hfusion.round_mode<truncwithoverflow>"
    assert cast([-3.5, 2.5], "f32", "i64", how).tolist() == [-3, 2]


def test_saturating_cast_keeps_a_boolean():
    assert cast([True, False], "i1", "i1", "enable_saturate = true").tolist() == [1, 0]


@pytest.mark.parametrize(
    ("source", "how", "values", "expected"),
    [
        ("f16", "unsigned", [-3, 200], [0, -56]),
        ("i1", "signed", [True, False], [-1, 0]),
        ("i1", "unsigned", [True, False], [1, 0]),
    ],
)
def test_implicit_cast_of_an_input(source, how, values, expected):
    report = hx.run(
        f"""func.func @main(%x: tensor<2x{source}>, %y: tensor<2xi8>) -> tensor<2xi8> {{
          %r = linalg.elemwise_binary {{cast = #linalg.type_fn<cast_{how}>, fun = #linalg.binary_fn<add>}}
            ins(%x, %y : tensor<2x{source}>, tensor<2xi8>) outs(%y : tensor<2xi8>) -> tensor<2xi8>
          return %r : tensor<2xi8>
        }}""",
        [np.array(values, DTYPES[source]), [0, 0]],
    )
    assert report and report.outputs["result0"].tolist() == expected


def test_rounding_may_give_another_nan():
    signalling = np.array([0xFC6C, 0x7C01], np.uint16).view(np.float16)
    text = """func.func @main(%x: tensor<2xf16>) -> tensor<2xf16> {
      %r = math.round %x : tensor<2xf16>
      return %r : tensor<2xf16>
    }"""
    report = hx.run(text, [signalling])
    assert report and np.isnan(report.outputs["result0"]).all()


def test_alloca_is_lowered():
    text = """func.func @main(%out: memref<40xf32>, %x: f32) {
      %temporary = memref.alloca() : memref<40xf32>
      linalg.fill ins(%x : f32) outs(%temporary : memref<40xf32>)
      memref.copy %temporary, %out : memref<40xf32> to memref<40xf32>
      return
    }"""
    out, x = inputs(("f32", (40,), "wild"), ("f32", (), "wild"))
    Case(text, [out, x], {"arg0": np.full(40, x)}).check()


def test_cores_do_not_load_what_other_cores_write():
    text = """func.func @main(%a: memref<3x32xf32>) {
      affine.for %i = 0 to 3 {
        %x = affine.load %a[2, %i] : memref<3x32xf32>
        %y = affine.load %a[0, %i] : memref<3x32xf32>
        %sum = arith.addf %x, %y : f32
        affine.store %sum, %a[2, %i] : memref<3x32xf32>
      }
      return
    }"""
    [a] = inputs(("f32", (3, 32), "tame"))
    expected = a.copy()
    expected[2, :3] += a[0, :3]
    Case(text, [a], {"arg0": expected}, cores=8).check()


def test_tiles_fit_beside_a_temporary_in_a_tiny_ub():
    text = """func.func @main(%x: tensor<63x7xi32>, %i: tensor<4x7xi32>, %at: index, %item: i32) -> tensor<4x7xi32> {
      %y = tensor.insert %item into %x[%at, %at] : tensor<63x7xi32>
      %r = hfusion.gather ins(%y, %i : tensor<63x7xi32>, tensor<4x7xi32>) outs(%i : tensor<4x7xi32>) axis = 0 -> tensor<4x7xi32>
      return %r : tensor<4x7xi32>
    }"""
    x, i = inputs(("i32", (63, 7), "wild"), ("i32", (4, 7), (-2, 65)))
    y = x.copy()
    y[4, 4] = 77
    expected = np.where((i >= 0) & (i < 63), np.take_along_axis(y, i % 63, 0), i)
    Case(text, [x, i, 4, 77], {"result0": expected}, ub_bytes=4096).check()


@pytest.mark.parametrize("element", ["f32", "i32"])
def test_a_lookup_in_a_buffer_on_chip_is_no_copy(element):
    text = """func.func @main(%x: memref<64xT>, %at: memref<4xi32>, %out: memref<4xT>) {
      %table = memref.alloc() : memref<64xT>
      memref.copy %x, %table : memref<64xT> to memref<64xT>
      affine.for %i = 0 to 1 {
        %narrow = affine.load %at[%i] : memref<4xi32>
        %place = arith.index_cast %narrow : i32 to index
        %item = memref.load %table[%place] : memref<64xT>
        affine.store %item, %out[%i] : memref<4xT>
      }
      return
    }""".replace("T", element)
    x, at, out = inputs((element, (64,), "wild"), ("i32", (4,), (0, 63)), (element, (4,), "wild"))
    Case(text, [x, at, out], {"arg2": np.concatenate([x[at[:1]], out[1:]])}).check()


def test_masks_of_different_widths_are_combined():
    text = """func.func @main(%x: tensor<?x48xi1>, %init: tensor<?x15xi1>, %at: tensor<?x15xi32>) -> (tensor<?xi1>, tensor<?x15xi1>) {
      %miss = arith.constant -1 : i32
      %misses = linalg.fill ins(%miss : i32) outs(%at : tensor<?x15xi32>) -> tensor<?x15xi32>
      %r = hfusion.gather ins(%x, %misses : tensor<?x48xi1>, tensor<?x15xi32>) outs(%init : tensor<?x15xi1>) axis = 1 -> tensor<?x15xi1>
      %flat = tensor.collapse_shape %r [[0, 1]] : tensor<?x15xi1> into tensor<?xi1>
      return %flat, %r : tensor<?xi1>, tensor<?x15xi1>
    }"""
    given = inputs(("i1", (1, 48), "wild"), ("i1", (1, 15), "wild"), ("i32", (1, 15), "wild"))
    expected = {"result0": given[1].ravel(), "result1": given[1]}
    Case(text, given, expected, cores=3, ub_bytes=4096).check()


def test_insert_slice_with_a_runtime_stride():
    text = """func.func @main(%x: tensor<9xi32>, %y: tensor<40xi32>, %step: index) -> tensor<40xi32> {
      %r = tensor.insert_slice %x into %y[2] [9] [%step] : tensor<9xi32> into tensor<40xi32>
      return %r : tensor<40xi32>
    }"""
    x, y = inputs(("i32", (9,), "wild"), ("i32", (40,), "wild"))
    expected = y.copy()
    expected[2:29:3] = x
    Case(text, [x, y, 3], {"result0": expected}).check()


@pytest.mark.parametrize("last", [1, 11])
def test_an_index_that_stops_inside_a_block(last):
    text = f"""func.func @main(%x: memref<98xi32>, %y: memref<96xi32>) {{
      %last = arith.constant {last} : index
      %table = memref.alloc() : memref<98xi32>
      memref.copy %x, %table : memref<98xi32> to memref<98xi32>
      affine.for %i = 0 to 96 {{
        %at = arith.minsi %i, %last : index
        %item = memref.load %table[%at] : memref<98xi32>
        affine.store %item, %y[%i] : memref<96xi32>
      }}
      return
    }}"""
    x, y = inputs(("i32", (98,), "wild"), ("i32", (96,), "wild"))
    Case(text, [x, y], {"arg1": x[np.minimum(np.arange(96), last)]}, only_moves=True).check()


def test_a_gather_of_i64_is_vector_code():
    text = """func.func @main(%x: tensor<40xi64>, %at: tensor<40xi16>) -> tensor<40xi64> {
      %r = hfusion.gather ins(%x, %at : tensor<40xi64>, tensor<40xi16>) outs(%x : tensor<40xi64>) axis = 0 -> tensor<40xi64>
      return %r : tensor<40xi64>
    }"""
    x, at = inputs(("i64", (40,), "wild"), ("i16", (40,), (0, 39)))
    Case(text, [x, at], {"result0": x[at]}, only_moves=True).check()
