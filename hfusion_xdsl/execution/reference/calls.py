"""The ops that Triton spells as calls of functions with no body."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects import func
from xdsl.ir import Operation

from hfusion_xdsl.dialects import triton
from hfusion_xdsl.execution.common import scalar_ops
from hfusion_xdsl.execution.common.control import build_call
from hfusion_xdsl.execution.engine.closures import Builder, Engine, Step
from hfusion_xdsl.execution.engine.dtypes import dtype_of, is_float, wrap
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import TENSORS, Meaning, Operands, builder_for
from hfusion_xdsl.execution.reference.elementwise import evaluate
from hfusion_xdsl.execution.reference.folds import FoldingLanes
from hfusion_xdsl.execution.reference.movement import flipped, gathered
from hfusion_xdsl.execution.reference.overflow import cast_as_triton

_ON_FLOATS = {
    **{name: name for name in (*scalar_ops.INEXACT, "relu", "ilogb", "ldexp")},
    **{name: name for name in ("round", "floor", "ceil", "trunc", "copysign")},
    "recip": "rec",
    "pow": "powf",
    "rint": "roundeven",
    "fmod": "remf",
}
_LIBRARY = {
    **{f"__hmf_{name}{end}": f for name, f in _ON_FLOATS.items() for end in ("f", "Dh", "Db")},
    **{f"__hmf_{name}": name for name in ("powi", "isinf", "isnan", "isfinite")},
}
"""The elementwise function behind each name in the vendor's maths library."""


def _declared(op: func.CallOp, engine: Engine) -> str:
    """The callee's name if it has no body. Triton numbers the names if a kernel has several."""
    callee: Operation | None = engine.symbols.get(name := op.callee.string_value())
    return "" if callee and callee.regions and callee.regions[0].blocks else _unnumbered(name)


def _unnumbered(name: str) -> str:
    stem, _, number = name.rpartition("_")
    return stem if number.isdigit() else name


def is_library_call(op: func.CallOp) -> bool:
    return _unnumbered(op.callee.string_value()) in _LIBRARY


def _library_call(op: func.CallOp, function: str, operands: Sequence[Tensor]) -> Tensor:
    first, dtype = operands[0].data.dtype, dtype_of(op.results[0].type)
    operands = [
        scalar_ops.apply("sitofp", [x], first) if is_float(first) > is_float(x.data.dtype) else x
        for x in operands
    ]
    result = evaluate(function, *operands)
    return Tensor(wrap(result.data, dtype), result.undefined)


def _flip(op: func.CallOp, given: Operands) -> Tensor:
    return flipped(given[op.operands[0]], *given.integers(op.operands[1:]))


def _gather(op: func.CallOp, given: Operands) -> Tensor:
    source, index = given[op.operands[0]], given[op.operands[1]]
    missed = Tensor.empty(index.shape, source.data.dtype)
    return gathered(source, index, missed, *given.integers(op.operands[2:]))


_MOVES: dict[tuple[str, int], Meaning] = {("triton_flip", 2): _flip, ("triton_gather", 3): _gather}


@TENSORS.register(func.CallOp)
def _call(op: func.CallOp, builder: Builder) -> Step | None:
    name = _declared(op, builder.engine)

    def library(op: func.CallOp, given: Operands) -> Tensor:
        return _library_call(op, _LIBRARY[name], [given[value] for value in op.operands])

    meaning = library if name in _LIBRARY else _MOVES.get((name, len(op.operands)))
    return build_call(op, builder) if meaning is None else builder_for(meaning)(op, builder)


class Payload(FoldingLanes):
    """The region of a `linalg` op, which may call the maths library."""

    def __init__(self, given: Operands, counters: Sequence[Tensor] = ()):
        super().__init__(given.engine, given.raw, counters)

    def evaluate(self, op: Any) -> Sequence[Tensor]:
        if isinstance(op, func.CallOp) and (name := _declared(op, self.engine)) in _LIBRARY:
            return [_library_call(op, _LIBRARY[name], [self.get(v) for v in op.operands])]
        if triton.sets_overflow(op):
            return [cast_as_triton(op, self.get(op.operands[0]))]
        return super().evaluate(op)
