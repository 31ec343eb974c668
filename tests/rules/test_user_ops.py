"""A user's NumPy reference, and the errors that a user's rule gets."""

import inspect

import numpy as np
import pytest

import hfusion_xdsl as hx
from hfusion_xdsl.execution.reference import REFERENCE
from hfusion_xdsl.rules import (
    apply,
    element_rule,
    numpy_reference,
    position,
    read,
    select,
    size,
    where,
)
from hfusion_xdsl.rules.blame import is_built_in
from hfusion_xdsl.rules.registry import classes_with_rules, rule_for
from support.user_ops import new_op, program_of

X = np.arange(12, dtype=np.float32)


def with_rule(rule, operands=("12xf32",), results=("12xf32",)):
    op_class = new_op()
    element_rule(op_class)(rule)
    return op_class, program_of(op_class, operands, results)


def test_each_built_in_op_with_a_rule_has_a_reference_of_its_own():
    classes = [c for c in classes_with_rules() if is_built_in(rule_for(c).element)]
    assert len(classes) > 100
    assert [c.name for c in classes if REFERENCE.lookup(c) is None] == []


@pytest.mark.parametrize(("shift", "is_right"), [(-1, True), (1, False)])
def test_a_numpy_reference_checks_the_rule(shift, is_right):
    op_class, module = with_rule(lambda op, i: read(op.inputs[0], [(i[0] + shift) % 12]))
    assert hx.run(module, [X]).exact  # Alone, any rule agrees with itself.
    numpy_reference(op_class)(lambda op, x: np.roll(x, 1))
    report = hx.run(module, [X])
    assert report.exact == is_right
    assert is_right or str(report.mismatch).startswith("result0[0] is 1.0, expected 11.0")


def test_a_numpy_reference_may_round_in_its_own_way():
    def rule(op, i):
        x = read(op.inputs[0], i)
        return [x * x * 0.1 + x, x]

    op_class, module = with_rule(rule, results=["12xf32"] * 2)
    numpy_reference(op_class)(lambda op, x: (np.float64(x) ** 2 / 10 + x, x))
    report = hx.run(module, [X / 7])
    assert report.matches and not report.exact


def test_an_op_with_only_a_reference_runs_but_does_not_compile():
    op_class = new_op()
    numpy_reference(op_class)(lambda op, x, n: np.sort(x)[::-1] + n)
    module = program_of(op_class, ["12xf32", "i32"], ["12xf32"])
    assert list(hx.run(module, [X, np.int32(1)], "tensor").outputs["result0"]) == [*X[::-1] + 1]
    with pytest.raises(hx.CompileError, match="cannot lower"):
        hx.compile(module)


@pytest.mark.parametrize(
    ("reference", "words"),
    [
        (lambda op, x: x[:5], "has shape 5, but 12 is needed"),
        (lambda op, x: None, "gives elements of object"),
        (lambda op, x: x.summ(), "NumPy reference of 'user.op': AttributeError"),
    ],
)
def test_a_faulty_reference_is_an_error(reference, words):
    op_class, module = with_rule(lambda op, i: read(op.inputs[0], i))
    numpy_reference(op_class)(reference)
    with pytest.raises(hx.CompileError, match=words):
        hx.run(module, [X], "tensor")


def typo(op, i):
    x = read(op.inputs[0], i)
    return apply("math.tanhh", x)  # did you mean 'math.tanh'


def if_on_a_test(op, i):
    x = read(op.inputs[0], i)
    return x if i[0] < 3 else -x  # `if` cannot test an index


def if_on_an_index(op, i):
    x = read(op.inputs[0], i)
    return x if i[0] % 2 else -x  # `if` cannot test an index


def index_equality(op, i):
    x = read(op.inputs[0], i)
    return x if i[0] == 0 else -x  # i.equals(j)


def inequality_of_two_indices(op, i):
    x = read(op.inputs[0], i)
    return x if i[0] != 11 - i[0] else -x  # i.equals(j)


def if_on_an_element(op, i):
    x = read(op.inputs[0], i)
    return x or -x  # `if` cannot test an element


def element_order(op, i):
    x = read(op.inputs[0], i)
    return x if x > 0 else -x  # cannot compare elements


def element_equality(op, i):
    x = read(op.inputs[0], i)
    return where(x == 0, x, -x)  # cannot compare elements


def mixed_types(op, i):
    x = read(op.inputs[0], i)
    return x + position(i[0])  # cannot mix f32 and index


def float_condition(op, i):
    x = read(op.inputs[0], i)
    return select(x, x, 0)  # a condition is an i1


def python_error(op, i):
    x = read(op.inputs[0], i)
    return x + read(op.inputs[1], i)  # IndexError


@pytest.mark.parametrize(
    "rule",
    [
        *(typo, if_on_a_test, if_on_an_index, index_equality, inequality_of_two_indices),
        *(if_on_an_element, element_order, element_equality, mixed_types, float_condition),
        python_error,
    ],
)
def test_a_mistake_is_an_error_at_the_line_of_the_rule(rule):
    lines, first = inspect.getsourcelines(rule)
    _, module = with_rule(rule)
    for action in (hx.compile, lambda module: hx.run(module, [X], "tensor")):
        with pytest.raises(hx.CompileError) as caught:
            action(module)
        head, quoted, *_ = str(caught.value).splitlines()
        assert head.startswith(f"{__file__}:{first + 2}:") and quoted == lines[2].rstrip()
        assert lines[2].partition("# ")[2].strip() in head


def test_python_may_test_what_is_known_at_compile_time():
    def rule(op, i):
        x = op.inputs[0]
        return read(x, i) * (2 if size(x, 0) == 12 and not size(x, 0) % 4 else 3)

    assert list(hx.run(with_rule(rule)[1], [X]).outputs["result0"]) == [*2 * X]
