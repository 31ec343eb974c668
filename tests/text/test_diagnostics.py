"""A message quotes its line, and points at the author's file where the op names one."""

import pytest
from xdsl.dialects import arith

from hfusion_xdsl import text
from hfusion_xdsl.diagnostics import CompileError, collect_remarks, remark
from hfusion_xdsl.locations import position_of


def message(source):
    with pytest.raises(CompileError) as caught:
        text.parse(source, "k.mlir")
    return str(caught.value).splitlines()


def test_a_syntax_error_has_a_caret_under_its_token():
    assert message("module {\n\t%0 = arith.constant 1 : i32 )\n}")[1:] == [
        "\t%0 = arith.constant 1 : i32 )",
        "\t" + " " * 28 + "^",
    ]


def test_an_error_at_the_end_points_at_the_last_line():
    assert message("module {\n\n\n")[0].startswith("k.mlir:1:9: error: ")


def test_a_long_line_is_cut_around_the_caret():
    _, line, caret = message(f'module attributes {{a = "{"x" * 5000}" ? b = "{"y" * 5000}"}} {{}}')
    assert len(line) < 220 and line[len(caret) - 1] == "?"


@pytest.mark.parametrize(
    ("location", "notes"),
    [
        ('"{py}":2:5', []),
        ('"value"("{py}":2:5)', []),
        ('fused[unknown, "{py}":2:5, "other.py":9:9]', []),
        (
            'callsite("{py}":2:5 at "{py}":3:1)',
            ["{py}:3:1: note: called from here", "kernel()", "^"],
        ),
    ],
)
def test_an_op_is_reported_at_its_authors_line(tmp_path, location, notes):
    py = tmp_path / "kernel.py"
    py.write_text("def kernel():\n    tl.zeros(n)\nkernel()\n")
    op = "%0 = tensor.empty() : tensor<?xf32> loc(#at)"
    assert message(f"{op}\n#at = loc({location.format(py=py)})") == [
        f"{py}:2:5: error: 'tensor.empty' op needs 1 sizes, one for each '?', but has 0",
        "    tl.zeros(n)",
        "    ^",
        *(note.format(py=py) for note in notes),
        "k.mlir:1:1: note: in the IR here",
        op,
        "^",
    ]


@pytest.mark.parametrize("type", ["f80", "f128"])
def test_a_float_constant_that_could_not_be_printed_is_refused(type):
    assert message(f"%0 = arith.constant 0.5 : {type}")[0] == (
        f"k.mlir:1:21: error: a constant of type {type} is not supported"
    )


def test_a_location_without_a_line_falls_back_to_the_ir():
    assert message('tensor.empty() : tensor<?xf32> loc("name")')[0].startswith("k.mlir:1:1: error")


def test_copying_the_location_is_all_that_a_pass_must_do():
    module = text.parse("module {\n  %0 = arith.constant 1 : i32\n}", "k.mlir").clone()
    new = arith.ConstantOp.from_int_and_width(2, 32)
    module.body.block.add_op(new)
    assert str(CompileError("no", new)).startswith("k.mlir:1:1: error: no\n")
    new.location = module.body.block.first_op.location
    with collect_remarks() as remarks:
        remark("slow", new)
    assert str(remarks[0]) == "k.mlir:2:3: remark: slow\n  %0 = arith.constant 1 : i32\n  ^"


def test_implied_ops_have_a_location_too():
    module = text.parse("func.func @f(%n: index) {\n scf.for %i = %n to %n step %n {}\n return }")
    assert [position_of(op.location).line for op in module.walk()] == [1, 1, 2, 2, 3]
