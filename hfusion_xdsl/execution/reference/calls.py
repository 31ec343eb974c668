"""The ops that Triton spells as calls of functions with no body."""

from collections.abc import Sequence

from xdsl.dialects import func
from xdsl.ir import Operation

from hfusion_xdsl.algebra.functions import arity_of, library_function
from hfusion_xdsl.dialects import triton
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.common.control import build_call
from hfusion_xdsl.execution.engine.closures import Builder, Step
from hfusion_xdsl.execution.engine.dtypes import dtype_of, is_float, wrap
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import TENSORS, Meaning, Operands, builder_for
from hfusion_xdsl.execution.reference.elementwise import evaluate
from hfusion_xdsl.execution.reference.movement import flipped, gathered


def library_call(op: Operation, operands: Sequence[Tensor]) -> Tensor:
    """An integer beside a float, as the exponent of `ldexp`, is converted first."""
    function = library_function(op)
    assert function is not None
    if (len(operands), len(op.results)) != (count := arity_of(function), 1):
        raise Fault(f"this library function takes {count} arguments, and gives one result")
    first, dtype = operands[0].data.dtype, dtype_of(op.results[0].type)
    if is_float(first):
        operands = [
            x if is_float(x.data.dtype) else scalar_ops.apply("arith.sitofp", [x], first)
            for x in operands
        ]
    if isinstance(function, str):
        result = evaluate(function, *operands)
    else:
        result = scalar_ops.apply(scalar_ops.NAMES[function], operands, dtype)
    return Tensor(wrap(result.data, dtype), result.undefined)


def _library(op: func.CallOp, given: Operands) -> Tensor:
    return library_call(op, [given[value] for value in op.operands])


def _flip(op: func.CallOp, given: Operands) -> Tensor:
    return flipped(given[op.operands[0]], *given.integers(op.operands[1:]))


def _gather(op: func.CallOp, given: Operands) -> Tensor:
    source, index = given[op.operands[0]], given[op.operands[1]]
    missed = Tensor.empty(index.shape, source.data.dtype)
    return gathered(source, index, missed, *given.integers(op.operands[2:]))


_MOVES: dict[tuple[str, int], Meaning] = {(triton.FLIP, 2): _flip, (triton.GATHER, 3): _gather}
"""By the callee and the number of its arguments."""


@TENSORS.register(func.CallOp)
def _call(op: func.CallOp, builder: Builder) -> Step | None:
    key = triton.declared_callee(op), len(op.operands)
    meaning = _library if library_function(op) else _MOVES.get(key)
    return build_call(op, builder) if meaning is None else builder_for(meaning)(op, builder)
