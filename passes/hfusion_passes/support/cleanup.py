"""Remove what rewriting leaves behind.

xDSL's own `dce` keeps every op that declares no effects, and several of `arith` declare none.
"""

from collections import ChainMap
from collections.abc import Hashable

from xdsl.dialects import affine, arith, func, memref
from xdsl.ir import Block, Operation
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import INDEX, known
from hfusion_xdsl.algebra.from_ir import from_attribute, is_arithmetic
from hfusion_xdsl.dialects import effects, hivm, upstream

from ..nests.views import VIEW_OPS

BASIC_OPS = (
    *VIEW_OPS,
    arith.ConstantOp,
    arith.AddUIExtendedOp,
    arith.MulSIExtendedOp,
    arith.MulUIExtendedOp,
    affine.ApplyOp,
    affine.MinOp,
    upstream.AffineMaxOp,
    memref.AllocOp,
    memref.DimOp,
    memref.GetGlobalOp,
    hivm.PointerCastOp,
)
_INDEX_ARITHMETIC = (arith.SignlessIntegerBinaryOperation, arith.IndexCastOp, memref.DimOp)


def is_basic(op: Operation) -> bool:
    """Whether it is arithmetic, a constant, a view or an allocation, which every later pass takes.

    These are all pure. For whether some other op is, ask `effects.is_pure`.
    """
    return isinstance(op, BASIC_OPS) or is_arithmetic(op)


def clean(function: func.FuncOp) -> None:
    """Drop unused values and empty branches, and keep each constant once, at the top."""
    for op in list(function.body.walk(reverse=True, region_first=True)):
        if all(result.first_use is None for result in op.results) and effects.is_pure(op):
            Rewriter.erase_op(op)
    constants: dict[Hashable, Operation] = {}
    for op in list(function.body.walk()):
        if isinstance(op, arith.ConstantOp) and (value := from_attribute(op.value)) is not None:
            op.detach()
            if (first := constants.setdefault(value, op)) is not op:
                op.result.replace_all_uses_with(first.results[0])
                op.erase()
            elif not value.kind.is_float:
                suffix = "" if value.kind is INDEX else f"_{value.kind}"
                op.result.name_hint = f"c{known(value)}{suffix}"
        elif isinstance(op, memref.GetGlobalOp):  # Alias analysis needs one value per global.
            op.detach()
            if (first := constants.setdefault(op.name_, op)) is not op:
                op.memref.replace_all_uses_with(first.results[0])
                op.erase()
    Rewriter.insert_op(list(constants.values()), InsertPoint.at_start(function.body.block))
    _share(function.body.block, ChainMap())


def _share(block: Block, seen: ChainMap[Hashable, Operation]) -> None:
    """Compute each index once. Unlike xDSL's `cse`, this leaves loads and vector ops alone."""
    for op in list(block.ops):
        if isinstance(op, _INDEX_ARITHMETIC):
            key = op.name, *op.operands, op.results[0].type, *op.properties.values()
            if (first := seen.setdefault(key, op)) is not op:
                Rewriter.replace_op(op, (), first.results)
        for inner in (inner for region in op.regions for inner in region.blocks):
            _share(inner, seen.new_child())
