"""Casts that saturate because a mark says so, or wrap because they are in a Triton kernel."""

from xdsl.ir import Operation

from hfusion_xdsl.dialects import hfusion, triton
from hfusion_xdsl.execution.common.table import CORE
from hfusion_xdsl.execution.engine.closures import Builder, Step, Table
from hfusion_xdsl.execution.engine.dtypes import dtype_of
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference import elementwise as elementwise  # Fills `TENSORS`.
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, builder_for
from hfusion_xdsl.execution.reference.casts import convert

_PLAIN = {cast.name: Table(TENSORS, CORE).lookup(cast) for cast in triton.CASTS}


def cast_as_triton(op: Operation, value: Tensor) -> Tensor:
    """The result of an op that `triton.sets_overflow`."""
    dtype = dtype_of(op.results[0].type)
    if (signs := triton.saturation_of(op)) is None:
        return Tensor(convert(value.data, dtype, "truncwithoverflow"), value.undefined)
    mode = str(op.mode) if isinstance(op, hfusion.CastOp) else "trunc"
    data = convert(
        value.data,
        dtype,
        "trunc" if mode == "truncwithoverflow" else mode,
        from_unsigned=signs.from_unsigned,
        to_unsigned=signs.to_unsigned,
        saturate=True,
    )
    return Tensor(data, value.undefined)


def _meaning(op: Operation, given: Operands) -> Tensor:
    return cast_as_triton(op, given[op.operands[0]])


@TENSORS.register(*_PLAIN)
def _cast(op: Operation, builder: Builder) -> Step | None:
    build = builder_for(_meaning) if triton.sets_overflow(op) else _PLAIN[op.name]
    assert build is not None
    return build(op, builder)
