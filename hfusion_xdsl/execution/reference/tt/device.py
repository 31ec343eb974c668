"""A program's place in the grid, calls, prints and assertions."""

import itertools

from xdsl.ir import Attribute

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.common.control import build_call
from hfusion_xdsl.execution.common.printing import check_assertion
from hfusion_xdsl.execution.engine.closures import Builder, Step
from hfusion_xdsl.execution.engine.dtypes import BOOL, bits, is_float
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, meaning_of

_BYTES_PER_LINE = 512
"""The memory that formatting one line takes for a while, besides its prefix."""

TENSORS.register(tt.CallOp)(build_call)


@TENSORS.register(tt.AnnotationOp)
def _hint(op: tt.AnnotationOp, builder: Builder) -> None:
    """A hint does nothing. `triton.saturation_of` reads the one that changes a cast."""


@TENSORS.register(tt.GetProgramIdOp)
def _program_id(op: tt.GetProgramIdOp, builder: Builder) -> Step:
    engine, axis = builder.engine, op.axis.value.data
    return builder.assign(op.result, lambda _: engine.program[axis])


@TENSORS.register(tt.GetNumProgramsOp)
def _program_count(op: tt.GetNumProgramsOp, builder: Builder) -> Step:
    engine, axis = builder.engine, op.axis.value.data
    return builder.assign(op.result, lambda _: engine.grid[axis])


@meaning_of(tt.AssertOp)
def _assert(op: tt.AssertOp, given: Operands) -> list[Tensor]:
    check_assertion(op.message.data, given[op.condition])
    return []


def _numbers(value: Tensor, type: Attribute, in_hex: bool, is_signed: bool) -> list[str]:
    """As C's `printf` writes them. An undefined one is `?`."""
    data, form = value.data, "d"
    if tt.is_pointer(type) or in_hex:
        data, form = bits(data), f"#0{2 + 2 * data.itemsize}x" if in_hex else "#x"
    elif is_float(data.dtype):
        data, form = data.astype(float), "f"
    elif data.dtype == BOOL or not is_signed:
        data = bits(data)
    pairs = zip(data.ravel().tolist(), value.mask().ravel().tolist())
    return ["?" if is_unknown else format(number, form) for number, is_unknown in pairs]


@meaning_of(tt.PrintOp)
def _print(op: tt.PrintOp, given: Operands) -> list[Tensor]:
    """Writes `pid (0, 0, 0) idx ( 3) x: 1.500000` for each element. An operand is one print."""
    engine, prefix = given.engine, op.prefix.data
    if not op.args:
        engine.print(f"pid {engine.program}{prefix}\n")
    for position, (operand, sign) in enumerate(zip(op.args, op.is_signed.get_values())):
        value = given[operand]
        engine.meter.make_room((_BYTES_PER_LINE + len(prefix)) * value.data.size)
        engine.meter.spend(value.data.size)
        label = f"{prefix}(operand {position}) " if len(op.args) > 1 else prefix
        dims = [[f"{i:{len(str(size - 1))}}" for i in range(size)] for size in value.shape]
        numbers = _numbers(value, operand.type, bool(op.hex.value.data), bool(sign))
        lines = zip(map(", ".join, itertools.product(*dims)), numbers)
        engine.print("".join(f"pid {engine.program} idx ({i}){label}{x}\n" for i, x in lines))
    return []
