"""docs/ops.md is current, and each example on it is what the vendor takes it for."""

import pytest
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region
from xdsl.parser import ForwardDeclaredValue
from xdsl.traits import IsTerminator

from hfusion_xdsl import text
from hfusion_xdsl.locations import Source
from hfusion_xdsl.text.reader import _Lines, _Reader
from support import op_reference, vendor
from support.vendor import needs_vendor

EXAMPLES = {
    op: example
    for dialect in ("hfusion", "annotation", "upstream")
    for op in op_reference.operations(dialect)
    if (example := op_reference.describe(op)[1]) and not op.has_trait(IsTerminator)
}


def in_function(example):
    """A module with the example, whose undefined values have become arguments."""
    op = _Reader(text.make_context(), _Lines(Source("example", example))).parse_operation()
    free = list(dict.fromkeys(v for v in op.operands if isinstance(v, ForwardDeclaredValue)))
    block = Block([op, func.ReturnOp()], arg_types=[value.type for value in free])
    for value, argument in zip(free, block.args):
        value.replace_all_uses_with(argument)
    return ModuleOp([func.FuncOp("f", (block.arg_types, ()), Region(block))])


def test_the_page_is_current():
    current = op_reference.PAGE.read_text(encoding="utf-8") == op_reference.page()
    assert current, "run: python tests/support/op_reference.py"


def test_every_hfusion_op_has_an_example():
    assert set(op_reference.operations("hfusion")) <= set(EXAMPLES)


@pytest.mark.parametrize("op", EXAMPLES, ids=op_reference.name_of)
def test_example_reads_back(op):
    module = in_function(EXAMPLES[op])
    assert any(isinstance(found, op) for found in module.walk())
    for generic in (False, True):
        copy = text.parse(text.to_mlir(module, generic=generic))
        assert copy.is_structurally_equivalent(module)


@needs_vendor
def test_the_vendor_reads_every_example():
    modules = [in_function(example) for example in EXAMPLES.values()]

    def normal_form(chunks):
        return vendor.normal_form("// -----\n".join(chunks), "--split-input-file")

    expected = normal_form(map(text.to_mlir, modules))
    assert normal_form(text.to_mlir(module, generic=True) for module in modules) == expected
    assert normal_form(text.to_mlir(text.parse(part)) for part in text.split(expected)) == expected
