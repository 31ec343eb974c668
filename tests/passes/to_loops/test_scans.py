"""Scans, and reductions by a user's combiner, at `a5` against NumPy."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.language import jit, tl
from support import ttir

RANDOM = np.random.default_rng(0)
NARROW = replace(hx.A5, register_bytes=64)


def sample(shape, dtype):
    return RANDOM.integers(-9, 10, shape).astype(dtype)


def along(function, x, axis, reverse):
    return np.flip(function(np.flip(x, axis), axis), axis) if reverse else function(x, axis)


def cumulative(name, x, axis, reverse=False, attributes="", shape=None):
    type = ttir.tensor(shape or x.shape, ttir.element(x))
    return f"""func.func @f(%x: {type}) -> {type} {{
      %y = hfusion.{name} %x {attributes} : {type} cum_dims = [{axis}] reverse = {str(reverse).lower()} -> {type}
      return %y : {type}
    }}"""


def last_output(text, inputs, is_vector=True, **options):
    report = hx.run(text, inputs, **options)
    assert report.matches, report
    assert is_vector == (not any("scalar unit" in each.message for each in report.remarks))
    return list(report.outputs.values())[-1]


@pytest.mark.parametrize(
    ("name", "ufunc", "shape", "dtype", "axis", "reverse"),
    [
        ("cumsum", np.add, (1,), np.float32, 0, True),
        ("cumsum", np.add, (3, 0), np.float32, 1, False),
        ("cumsum", np.add, (3, 6), np.int8, 1, False),
        ("cumsum", np.add, (1027,), np.int32, 0, True),
        ("cumprod", np.multiply, (2, 5, 3), np.int32, 1, True),
        ("cummax", np.maximum, (3, 130), np.float16, 0, False),
        ("cummin", np.minimum, (3,), np.int16, 0, True),
    ],
)
def test_each_element_is_combined_with_those_before_it(name, ufunc, shape, dtype, axis, reverse):
    x = sample(shape, dtype)
    got = last_output(cumulative(name, x, axis, reverse), [x])
    np.testing.assert_array_equal(got, along(ufunc.accumulate, x, axis, reverse).astype(dtype))


@pytest.mark.parametrize(("wins", "ufunc"), [("true", np.maximum), ("false", np.fmax)])
def test_a_nan_sticks_or_is_skipped(wins, ufunc):
    x = np.array([[np.nan, 1, 0, 2], [-3, np.nan, 5, 4]], np.float32)
    text = cumulative("cummax", x, 1, attributes=f"{{propagate_nan = {wins}}}")
    np.testing.assert_array_equal(last_output(text, [x]), ufunc.accumulate(x, 1))


def test_a_sum_of_narrow_floats_is_rounded_once():
    x = np.array([256, 1, 1, 1, 1], ml_dtypes.bfloat16)
    assert last_output(cumulative("cumsum", x, 0), [x]).tolist() == [256, 256, 258, 260, 260]


def test_a_float_sum_may_be_regrouped_on_any_target():
    x = RANDOM.normal(size=20).astype(np.float32)
    got = last_output(cumulative("cumsum", x, 0), [x], target=NARROW)
    np.testing.assert_allclose(got, x.astype(float).cumsum(), atol=1e-5)


@pytest.mark.parametrize(("shape", "axis"), [((0, 3), 0), ((6, 7), 0), ((1, 150), 1)])
def test_a_length_that_is_known_at_run_time(shape, axis):
    x = sample(shape, np.int32)
    got = last_output(cumulative("cumsum", x, axis, True, shape="??"), [x], target=NARROW)
    np.testing.assert_array_equal(got, along(np.cumsum, x, axis, True))


def test_a_call_in_a_dump():
    text = """!t = tensor<3x4xf32>
    func.func private @triton_cumprod_1(!t, i32, i1) -> !t
    func.func @f(%x: !t) -> !t {
      %axis = arith.constant -1 : i32
      %reverse = arith.constant true
      %y = call @triton_cumprod_1(%x, %axis, %reverse) : (!t, i32, i1) -> !t
      return %y : !t
    }"""
    x = sample((3, 4), np.float32)
    np.testing.assert_array_equal(last_output(text, [x]), along(np.cumprod, x, 1, True))


COMPOSE = """%c0 = arith.muli %a0, %b0 : i32
             %t = arith.muli %a1, %b0 : i32
             %c1 = arith.addi %t, %b1 : i32"""
"""Of maps `x -> gain * x + shift`. It does not commute."""


def composed(gain, shift, axis):
    gain, shift = (np.moveaxis(each, axis, 0).copy() for each in (gain, shift))
    for k in range(1, len(shift)):
        shift[k : k + 1] += shift[k - 1 : k] * gain[k : k + 1]
    return np.moveaxis(shift, 0, axis)


def combined(kind, body, arrays, like, axis, reverse=False, is_vector=True):
    text = ttir.combining(kind, body, arrays, axis, reverse) + "\ntt.store %out_all, %r : !out_all"
    arrays = arrays | {"out": np.zeros_like(like)}
    return last_output(ttir.kernel(text, arrays), arrays, is_vector, grid=1).reshape(np.shape(like))


@pytest.mark.parametrize(("shape", "axis", "reverse"), [((2, 6), 1, True)])
def test_a_scan_of_pairs_keeps_their_order(shape, axis, reverse):
    gain, shift = sample(shape, np.int32) | 1, sample(shape, np.int32)
    turn = (lambda x: np.flip(x, axis)) if reverse else (lambda x: x)
    want = turn(composed(turn(gain), turn(shift), axis))
    got = combined("scan", COMPOSE, {"g": gain, "s": shift}, want, axis, reverse)
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize(("shape", "axis"), [((2,), 0), ((3, 7), 1), ((3, 5), 0)])
def test_a_reduction_of_pairs_keeps_their_order(shape, axis):
    gain, shift = sample(shape, np.int32) | 1, sample(shape, np.int32)
    want = np.asarray(composed(gain, shift, axis).take(-1, axis))
    got = combined("reduce", COMPOSE, {"g": gain, "s": shift}, want, axis)
    np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("mark", ["", "{hfusion.associative}"])
def test_only_a_marked_reduction_is_regrouped(mark):
    text = f"""func.func @f(%x: tensor<5xi32>, %init: tensor<i32>) -> tensor<i32> {{
      %y = linalg.reduce ins(%x : tensor<5xi32>) outs(%init : tensor<i32>) dimensions = [0] {mark}
        (%next: i32, %total: i32) {{
          %sum = arith.addi %next, %total : i32
          %product = arith.muli %next, %total : i32
          %both = arith.addi %sum, %product : i32
          linalg.yield %both : i32
        }}
      return %y : tensor<i32>
    }}"""
    x = np.arange(1, 6, dtype=np.int32)
    assert last_output(text, [x, np.array(9, np.int32)], bool(mark)) == 10 * np.prod(x + 1) - 1


def test_the_comparison_allows_for_a_halved_scan_of_floats():
    gain, shift = RANDOM.random((2, 8, 130), np.float32)
    body = COMPOSE.replace("i32", "f32").replace("muli", "mulf").replace("addi", "addf")
    want = composed(gain, shift, 0)
    got = combined("scan", body, {"g": gain, "s": shift}, want, 0)
    np.testing.assert_allclose(got, want, 1e-5)


SUM_BY_COUNTING = """%zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %c0 = scf.for %k = %zero to %b0 step %one iter_args(%sum = %a0) -> (i32) : i32 {
    %more = arith.addi %sum, %one : i32
    %next = arith.maxsi %more, %one : i32
    scf.yield %next : i32
  }"""


@pytest.mark.parametrize("kind", ["scan", "reduce"])
def test_a_combiner_with_a_loop_takes_the_scalar_unit(kind):
    x = abs(sample((2, 4), np.int32))
    want = along(np.cumsum, x, 1, True) if kind == "scan" else x.sum(1)
    got = combined(kind, SUM_BY_COUNTING, {"x": x}, want.astype(np.int32), 1, True, is_vector=False)
    np.testing.assert_array_equal(got, want)


def test_a_combiner_that_may_trap_sees_only_real_elements():
    body = "%all = arith.muli %a0, %b0 : i32\n%c0 = arith.divsi %all, %a0 : i32"
    x = np.arange(1, 6, dtype=np.int32)
    text = ttir.combining("scan", body, {"x": x}, 0) + "\ntt.store %x_all, %r : !x_all"
    got = last_output(ttir.kernel(text, {"x": x}), [x.copy()], grid=1, level="loops")
    np.testing.assert_array_equal(got, x)


def test_the_comparison_allows_for_a_regrouped_reduction_of_floats():
    text = """func.func @f(%g: tensor<3x8xf32>, %s: tensor<3x8xf32>) -> tensor<3xf32> attributes {global_kernel = "local"} {
      %none = tensor.empty() : tensor<3xf32>
      %y:2 = linalg.reduce ins(%g, %s : tensor<3x8xf32>, tensor<3x8xf32>)
        outs(%none, %none : tensor<3xf32>, tensor<3xf32>) dimensions = [1]
        (%b0: f32, %b1: f32, %a0: f32, %a1: f32) {
          %gain = arith.mulf %a0, %b0 : f32
          %t = arith.mulf %a1, %b0 : f32
          %shift = arith.addf %t, %b1 : f32
          linalg.yield %gain, %shift : f32, f32
        }
      return %y#1 : tensor<3xf32>
    }"""
    gain, shift = RANDOM.random((2, 3, 8), np.float32) + np.float32(0.5)
    got = last_output(text, [gain, shift])
    np.testing.assert_allclose(got, composed(gain, shift, 1)[:, -1], 1e-5)


def test_a_combiner_that_reads_a_table_sees_only_real_elements():
    text = """func.func @f(%x: tensor<16xi32>, %table: tensor<4xi32>) -> tensor<16xi32> {
      %y = "tt.scan"(%x) <{axis = 0 : i32, reverse = false}> ({
      ^bb0(%earlier: i32, %later: i32):
        %k = arith.index_cast %earlier : i32 to index
        %entry = tensor.extract %table[%k] : tensor<4xi32>
        tt.scan.return %entry : i32
      }) : (tensor<16xi32>) -> tensor<16xi32>
      return %y : tensor<16xi32>
    }"""
    x, table = 3 - np.arange(16, dtype=np.int32) % 4, np.array([0, 0, 2, 2], np.int32)
    np.testing.assert_array_equal(last_output(text, [x, table], level="loops"), [3] + [2] * 15)


@jit
def scan_in_a_branch(x, totals, copy, n, wanted):
    k = tl.arange(0, 512)
    terms = tl.load(x + k, mask=k < n, other=0)
    if wanted:
        tl.store(totals + k, tl.cumsum(terms, 0))
    tl.store(copy + k, terms)


@pytest.mark.parametrize("wanted", [0, 2])
def test_the_masked_terms_of_a_scan_are_used_outside_its_branch(wanted):
    x, totals, copy = (sample(512, np.int32) for _ in range(3))
    terms, before = np.where(np.arange(512) < 300, x, 0), totals.copy()
    scan_in_a_branch[(1,)](x, totals, copy, 300, wanted)
    np.testing.assert_array_equal(totals, np.cumsum(terms) if wanted else before)
    np.testing.assert_array_equal(copy, terms)
