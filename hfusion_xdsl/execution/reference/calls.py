"""The ops that Triton spells as calls of functions with no body."""

from collections.abc import Sequence

from xdsl.dialects import func
from xdsl.ir import Operation

from hfusion_xdsl.algebra.functions import COMPOSED, LIBRARY
from hfusion_xdsl.dialects import indexed, triton
from hfusion_xdsl.execution.common.control import build_call
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import TENSORS, Meaning, Operands, builder_for
from hfusion_xdsl.execution.reference.indexed import build_access
from hfusion_xdsl.execution.reference.library import library_call
from hfusion_xdsl.execution.reference.movement import flipped, gathered
from hfusion_xdsl.execution.reference.scans import scan_call
from hfusion_xdsl.execution.reference.sorting import sort_call


def _library(op: func.CallOp, given: Operands) -> Tensor:
    return library_call(op, [given[value] for value in op.operands])


def _flip(op: func.CallOp, given: Operands) -> Tensor:
    return flipped(given[op.operands[0]], *given.integers(op.operands[1:]))


def _gather(op: func.CallOp, given: Operands) -> Tensor:
    source, index = given[op.operands[0]], given[op.operands[1]]
    missed = Tensor.empty(index.shape, source.data.dtype)
    return gathered(source, index, missed, *given.integers(op.operands[2:]))


_MOVES: dict[tuple[str, int], Meaning] = {
    (triton.FLIP, 2): _flip,
    (triton.GATHER, 3): _gather,
    (triton.SORT, 3): sort_call,
}
"""By the callee and the number of its arguments."""


def _build_instead(ops: Sequence[Operation], builder: Builder) -> Step:
    """Build ops that are in no block, and that must leave no trace in the module."""
    try:
        steps = [step for op in ops if (step := builder.engine.build(op, builder))]
    finally:
        for op in ops:
            op.operands = ()

    def run(slots: Slots) -> None:
        for step in steps:
            step(slots)

    return run


@TENSORS.register(func.CallOp)
def _call(op: func.CallOp, builder: Builder) -> Step | None:
    if (ops := triton.called_debugging(op)) is not None:
        return _build_instead(ops, builder)
    if triton.called_scan(op):
        return builder_for(scan_call)(op, builder)
    key = triton.declared_callee(op), len(op.operands)
    if key[0] in indexed.CALLS:
        return build_access(op, builder)
    meaning = _library if key[0] in LIBRARY or key[0] in COMPOSED else _MOVES.get(key)
    return build_call(op, builder) if meaning is None else builder_for(meaning)(op, builder)
