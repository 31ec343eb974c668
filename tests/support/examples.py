"""The example in an op's docstring, as a module."""

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region
from xdsl.parser import ForwardDeclaredValue

from hfusion_xdsl import text
from hfusion_xdsl.locations import Source
from hfusion_xdsl.text.reader import _Lines, _Reader


def in_function(example):
    """A module with the example, whose undefined values have become arguments."""
    reader = _Reader(text.make_context(), _Lines(Source("example", example)))
    op = reader.parse_operation()
    names = {values[0]: name for name, values in reader.forward_ssa_references.items()}
    free = list(dict.fromkeys(v for v in op.operands if isinstance(v, ForwardDeclaredValue)))
    block = Block([op, func.ReturnOp(*op.results)], arg_types=[value.type for value in free])
    for value, argument in zip(free, block.args):
        argument.name_hint = names[value]
        value.replace_all_uses_with(argument)
    return ModuleOp([func.FuncOp("f", (block.arg_types, op.result_types), Region(block))])
