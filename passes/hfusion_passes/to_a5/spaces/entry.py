"""What a function needs so that the vendor's runtime can launch it."""

from collections.abc import Sequence

from xdsl.builder import Builder
from xdsl.dialects import arith, builtin, func
from xdsl.ir import SSAValue
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import convention
from hfusion_xdsl.dialects import hacc, hivm

from ...nests.views import is_memref, memref_type
from ...support.func import argument_attributes, set_signature


def make_entry(function: func.FuncOp) -> None:
    function.attributes |= {
        hacc.ENTRY: builtin.UnitAttr(),
        "hacc.function_kind": hacc.FunctionKindAttr(hacc.FunctionKind.DEVICE),
        "hivm.func_core_type": hivm.FuncCoreTypeAttr(hivm.FuncCoreType.AIV),
    }
    added = convention.launch_arguments(function)
    # Triton's launcher passes nothing after the grid, so it cannot call a kernel with results.
    if added and added.program.stop == len(function.args):
        _fit_triton_launcher(function, added)


def _fit_triton_launcher(function: func.FuncOp, added: convention.LaunchArguments) -> None:
    """The launcher passes a lock, a workspace, the kernel's own arguments and the grid's sizes."""
    grid = [function.args[place] for place in added.grid]
    ids = [function.args[place] for place in added.program]
    attributes = argument_attributes(function)[: added.program.start]
    if any(each.first_use for each in ids):
        for argument, value in zip(ids, _program_id(function, grid)):
            argument.replace_all_uses_with(value)
    for argument in ids:
        function.body.block.erase_arg(argument)
    for kind, place in added.runtime.items():
        attributes[place][convention.ARG_TYPE] = hacc.ArgTypeAttr(hacc.ArgType(kind))
    set_signature(function, attributes)
    dynamic = [is_memref(arg) and not memref_type(arg).has_static_shape() for arg in function.args]
    flags = builtin.VectorType(builtin.i1, [len(dynamic)])
    function.attributes.pop(convention.GLOBAL_KERNEL, None)
    function.attributes |= {
        convention.DYNAMIC_MEMREFS: builtin.DenseIntOrFPElementsAttr.from_list(flags, dynamic),
        hivm.VFModeAttr.name: hivm.VFModeAttr(hivm.VFMode.SIMD),
    }


def _program_id(function: func.FuncOp, grid: Sequence[SSAValue]) -> list[SSAValue]:
    """The point of the grid that has this block index, where x runs fastest."""
    insert = Builder(InsertPoint.at_start(function.body.block)).insert
    rest = insert(arith.TruncIOp(insert(hivm.GetBlockIdxOp()).result, builtin.i32)).result
    point: list[SSAValue] = []
    for axis, size in zip("xyz", grid):
        point.append(insert(arith.RemSIOp(rest, size)).result)
        point[-1].name_hint = f"program_{axis}"
        rest = insert(arith.DivSIOp(rest, size)).result
    return point
