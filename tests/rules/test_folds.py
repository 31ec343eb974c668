"""Rules that fold, against NumPy: by the rule's own reference, fused, and lowered alone."""

import numpy as np
import pytest
from xdsl.dialects import scf
from xdsl.dialects.builtin import f32, i32

import hfusion_xdsl as hx
from hfusion_passes.patterns import LowerByRule
from hfusion_xdsl.rules import (
    apply,
    compare,
    constant,
    convert,
    element_rule,
    fold,
    lookup,
    numpy_reference,
    position,
    read,
    select,
    shape,
    size,
    where,
)
from support.user_ops import new_op, program_of

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(-9, 10, (5, 24)).astype(np.float32)
IDS = RANDOM.integers(0, 4, 24).astype(np.int32)
OFFSETS = np.array([0, 3, 3, 11, 24], np.int32)
NAMES = {"float32": "f32", "int32": "i32"}


def row_sum(i, x):
    return fold(size(x, 1), 0, lambda total, k: total + read(x, [i[0], k]))


def column_maximum(i, x):
    return fold(size(x, 0), -np.inf, lambda m, k: apply("arith.maximumf", m, read(x, [k, i[0]])))


def segment_sum(i, x, ids):
    def step(total, k):
        is_mine = compare("eq", read(ids, [k]), convert(position(i[1]), ids.type.element_type))
        return select(is_mine, total + read(x, [i[0], k]), total)

    return fold(size(x, 1), 0, step)


def ragged_sum(i, x, offsets):
    start, end = (lookup(read(offsets, [i[1] + n]), size(x, 1) + 1) for n in (0, 1))
    return fold(end - start, 0, lambda total, k: total + read(x, [i[0], start + k]))


def running_sum(i, x):
    return fold(i[1] + 1, 0, lambda total, k: total + read(x, [i[0], k]))


def sum_of_rows_above(i, x):
    return fold(i[0], 0, lambda total, k: total + read(x, [k, i[1]]))


def sum_from_the_end(i, x):
    last = size(x, 1) - 1
    return fold(last + 1 - i[1], 0, lambda total, k: total + read(x, [i[0], last - k]))


def late_running_sum(i, x):
    return fold(i[1] - 3, 1, lambda total, k: total + read(x, [i[0], k]))


def alternating_sum(i, x):
    return fold(i[1] + 1, 0, lambda total, k: read(x, [i[0], k]) - total)


def causal_convolution(i, x):
    return fold(i[1] + 1, 0, lambda total, k: total + read(x, [i[0], k]) * read(x, [0, i[1] - k]))


def window_that_fits(i, x):
    window = fold(6, 0, lambda total, k: total + read(x, [i[0], i[1] - k]))
    return where(i[1] >= 5, window, -1)


def padded_window(i, x):
    return fold(6, 0, lambda t, k: where(i[1] >= k, t + read(x, [i[0], i[1] - k]), t))


def pooling(i, x):
    return fold([2, 4], 0, lambda total, a, b: total + read(x, [i[0] + a, 4 * i[1] + b]))


def sum_below_maximum(i, x):
    top = fold(size(x, 1), -np.inf, lambda m, k: apply("arith.maximumf", m, read(x, [i[0], k])))
    return fold(size(x, 1), 0, lambda total, k: total + (top - read(x, [i[0], k])))


def squares_of_column_sums(i, x):
    def step(total, column):
        inner = fold(size(x, 0), 0, lambda t, row: t + read(x, [row, column]))
        return total + inner * inner * read(x, [i[0], 0])

    return fold(size(x, 1), 0, step)


def position_of_last_positive(i, x):
    def step(found, k):
        return select(compare("ogt", read(x, [i[0], k]), 0), convert(position(k), f32), found)

    return fold(size(x, 1), constant(-1, f32), step)


def sum_of_first_few(i, x):
    count = lookup(convert(read(x, [i[0], 0]), i32), 10)
    return where(i[0] > 0, fold(count, 0, lambda total, k: total + read(x, [i[0] - 1, k])), 0)


def per_row(function):
    return lambda x, *rest: np.array([function(row, *rest) for row in x])


def sums(x, width):
    return per_row(lambda row: np.convolve(row, np.ones(width))[: len(row)])(x)


SIGNS = (-1.0) ** np.arange(24)
CASES = {
    row_sum: (lambda x: x.sum(1), X),
    column_maximum: (lambda x: x.max(0), X),
    segment_sum: (per_row(lambda row, ids: np.bincount(ids, row)), X, IDS),
    ragged_sum: (per_row(lambda row, at: [p.sum() for p in np.split(row, at)[1:-1]]), X, OFFSETS),
    running_sum: (lambda x: x.cumsum(1), X),
    sum_of_rows_above: (lambda x: x.cumsum(0) - x, X),
    sum_from_the_end: (lambda x: x[:, ::-1].cumsum(1)[:, ::-1], X),
    late_running_sum: (lambda x: 1 + np.pad(x.cumsum(1), [(0, 0), (4, 0)])[:, :24], X),
    alternating_sum: (lambda x: (x * SIGNS).cumsum(1) * SIGNS, X),
    causal_convolution: (per_row(lambda row: np.convolve(row, X[0])[:24]), X),
    window_that_fits: (lambda x: np.where(np.arange(24) >= 5, sums(x, 6), -1), X),
    padded_window: (lambda x: sums(x, 6), X),
    pooling: (lambda x: (x[:-1] + x[1:]).reshape(4, 6, 4).sum(2), X),
    sum_below_maximum: (lambda x: (x.max(1, keepdims=True) - x).sum(1), X),
    squares_of_column_sums: (lambda x: (x.sum(0) ** 2).sum() * x[:, 0], X),
    sum_of_first_few: (
        lambda x: [0, *(a[: int(n) if n >= 0 else 9].sum() for a, n in zip(x, x[1:, 0]))],
        X,
    ),
    position_of_last_positive: (per_row(lambda row: np.flatnonzero(row > 0)[-1]), X),
}


def program(rule, operands, result, shape=None):
    op_class = new_op()
    element_rule(op_class, shape=shape)(lambda op, i: rule(i, *op.inputs))
    return op_class, program_of(op_class, operands, [result])


def type_of(array):
    return "x".join([*map(str, array.shape), NAMES[array.dtype.name]])


def check(module, inputs, expected):
    for lowered in (module, hx.apply(module, LowerByRule())):
        report = hx.run(lowered, inputs)  # It compares with the program's own level.
        assert report.matches, report
        np.testing.assert_array_equal(report.outputs["result0"], expected)


@pytest.mark.parametrize("rule", CASES, ids=lambda rule: rule.__name__)
def test_a_fold_means_what_numpy_says(rule):
    numpy, *inputs = CASES[rule]
    expected = np.asarray(numpy(*inputs), np.float32)
    check(program(rule, map(type_of, inputs), type_of(expected))[1], inputs, expected)


@pytest.mark.parametrize("rule", [row_sum, running_sum, sum_from_the_end])
def test_run_time_sizes_may_be_zero(rule):
    result = "?xf32" if rule is row_sum else "?x?xf32"
    _, module = program(
        rule, ["?x?xf32"], result, lambda op: shape(op.inputs[0])[: result.count("?")]
    )
    for x in (X, X[:, :0], X[:0]):
        report = hx.run(module, [x], "a5" if x.size else "loops")
        assert report.matches, report
        np.testing.assert_array_equal(report.outputs["result0"], CASES[rule][0](x))


def test_a_fold_inside_one_of_negative_extent_takes_no_step():
    def rule(i, x):
        def step(total, k):
            return total + fold(2, 0, lambda t, row: t + read(x, [row, k]))

        return fold(size(x, 1) - 30, 5, step)

    check(program(rule, ["?x?xf32"], "1xf32")[1], [X], [5])


def test_a_sum_gets_the_code_of_linalg_reduce():
    builtin = """
    func.func @main(%x: tensor<64x1000xf32>) -> tensor<64xf32> {
      %zero = arith.constant dense<0.0> : tensor<64xf32>
      %r = linalg.reduce { arith.addf } ins(%x : tensor<64x1000xf32>) outs(%zero : tensor<64xf32>) dimensions = [1]
      return %r : tensor<64xf32>
    }"""
    ours, theirs = hx.run(program(row_sum, ["64x1000xf32"], "64xf32")[1]), hx.run(builtin)
    assert ours.matches and not ours.remarks
    assert ours.statistics.cycles == theirs.statistics.cycles


def test_a_segment_sum_gets_vector_code():
    report = hx.run(program(segment_sum, ["5x24xf32", "24xi32"], "5x4xf32")[1], [X, IDS])
    assert not report.remarks and report.statistics.cycles.vector


def test_prefixes_take_one_step_for_each_element_and_get_a_remark():
    _, module = program(running_sum, ["5x24xf32"], "5x24xf32")
    loops = [op for op in hx.compile(module, "loops").walk() if isinstance(op, scf.ForOp)]
    assert all(loop.ub.owner.name == "arith.constant" for loop in loops)
    assert "scalar unit" in hx.run(module, [X]).remarks[0].message


@pytest.mark.parametrize("with_numpy", [False, True])
def test_a_reordered_float_sum_matches(with_numpy):
    op_class, module = program(row_sum, ["8x3000xf32"], "8xf32")
    if with_numpy:
        numpy_reference(op_class)(lambda op, x: x.sum(1, np.float64))
    report = hx.run(module, [RANDOM.normal(size=(8, 3000)).astype(np.float32)])
    assert report.matches and not report.exact


def test_the_allowance_for_order_does_not_hide_a_wrong_fold():
    def all_but_one(i, x):
        return fold(size(x, 1) - 1, 0, lambda total, k: total + read(x, [i[0], k]))

    op_class, module = program(all_but_one, ["8x3000xf32"], "8xf32")
    numpy_reference(op_class)(lambda op, x: x.sum(1))
    assert hx.run(module, [RANDOM.normal(size=(8, 3000)).astype(np.float32)]).mismatch.count == 8


def test_a_fold_may_not_take_the_total_of_one_around_it():
    def nested(i, x):
        return fold(5, 0, lambda t, a: fold(24, t, lambda u, b: u + read(x, [a, b])))

    with pytest.raises(hx.CompileError, match="several extents"):
        hx.compile(program(nested, ["5x24xf32"], "1xf32")[1])
