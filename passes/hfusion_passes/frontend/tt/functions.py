"""Turns each `tt.func` into a `func.func` of one block that calls no other."""

from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.rewriter import Rewriter

from hfusion_passes.frontend.inline import inline_all
from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.triton import is_pointer_kernel

from .branches import structure
from .build import Builder
from .kernel import as_launched_kernel


def convert_functions(module: ModuleOp) -> None:
    found = [(op, is_pointer_kernel(op)) for op in module.ops if isinstance(op, tt.FuncOp)]
    is_launched = {_as_func(op): launched for op, launched in found}
    inline_all({f.sym_name.data: f for f in is_launched if f.body.blocks}, tt.CallOp)
    left = [f for f in is_launched if f.body.blocks and f.parent is not None]
    has_public = any(function.sym_visibility != StringAttr("private") for function in left)
    for function in filter(is_launched.get, left):
        if has_public and function.sym_visibility == StringAttr("private"):
            Rewriter.erase_op(function)
        else:
            as_launched_kernel(function)


def _as_func(op: tt.FuncOp) -> func.FuncOp:
    maps = [inner for inner in op.walk() if isinstance(inner, tt.MapElementwiseOp)]
    for outer in (*reversed(maps), op):
        structure(outer.body)
    for block in op.body.blocks:
        if isinstance(end := block.last_op, tt.ReturnOp):
            Builder.before(end).add(func.ReturnOp(*end.operands))
            Rewriter.erase_op(end)
    function = func.FuncOp.create(
        properties=op.properties, attributes=op.attributes, regions=[op.detach_region(0)]
    )
    function.location = op.location
    Rewriter.replace_op(op, function)
    return function
