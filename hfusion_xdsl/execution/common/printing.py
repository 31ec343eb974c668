"""Prints and assertions, which run at every level."""

from collections.abc import Sequence
from string import Formatter
from typing import get_args

import numpy as np
from xdsl.dialects import printf
from xdsl.dialects.builtin import VectorType

from hfusion_xdsl import convention
from hfusion_xdsl.dialects import hfusion, hivm
from hfusion_xdsl.dialects.effects import Print
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import bits, dtype_of, is_float
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import Tensor, first_index

PRINTING = Table()

_BYTES_PER_NUMBER = 256
"""The memory that formatting one number takes for a while, at most."""


def _shown(value: Tensor, in_hex: bool = False) -> str:
    """Numbers as Python writes them, in nested lists. An undefined one is `?`."""
    data = value.data
    if in_hex:
        numbers = [f"{n:#0{2 + 2 * data.itemsize}x}" for n in bits(data).ravel().tolist()]
    else:
        plain = np.float64 if is_float(data.dtype) else np.result_type(data.dtype, np.uint8)
        numbers = list(map(str, data.astype(plain).ravel().tolist()))
    texts = np.where(value.mask(), "?", np.array(numbers, str).reshape(data.shape))
    return _nested(texts.tolist())


def _nested(items: str | list[str]) -> str:
    return items if isinstance(items, str) else f"[{', '.join(map(_nested, items))}]"


def text_of(op: Print | hivm.DebugOp, values: Sequence[Tensor]) -> str:
    """What one run of a print writes."""
    if isinstance(op, printf.PrintFormatOp):
        template = op.format_str.data
    elif convention.ONLY_TEXT in op.attributes:
        template, values = op.prefix.data, ()
    else:
        return f"{op.prefix.data}{_shown(values[0], bool(op.hex))}\n"
    try:
        fields = [field for _, *field in Formatter().parse(template) if field[0] is not None]
    except ValueError:
        fields = None
    if fields != [["", "", None]] * len(values):
        raise Fault("the format needs one `{}` for each value; write other braces as `{{` and `}}`")
    return template.format(*map(_shown, values))


def check_assertion(message: str, holds: Tensor) -> None:
    if holds.mask().any():
        raise Fault("an undefined value is used as a condition")
    if not holds.data.all():
        lane = f" (at index {list(first_index(holds.data == 0))})" if holds.shape else ""
        raise Fault(f"assertion failed: {message}{lane}")


@PRINTING.register(*get_args(Print), hfusion.AssertOp)
def build_debugging(op: Print | hfusion.AssertOp | hivm.DebugOp, builder: Builder) -> Step:
    if any(isinstance(type, VectorType) for type in op.operand_types):
        raise Fault("a vector cannot be printed; a trace shows what the registers hold")
    engine, places = builder.engine, builder.slots(op.operands)
    dtypes = list(map(dtype_of, op.operand_types))

    def step(slots: Slots) -> None:
        held = (slots[place] for place in places)
        values = [
            v.read() if isinstance(v, MemRef) else Tensor.of(v, of) for v, of in zip(held, dtypes)
        ]
        if isinstance(op, hfusion.AssertOp):
            return check_assertion(op.msg.data, *values)
        if isinstance(op, hivm.DebugOp) and not op.prints:
            return check_assertion(op.prefix.data, *values)
        engine.meter.make_room(_BYTES_PER_NUMBER * sum(value.data.size for value in values))
        engine.print(text_of(op, values))

    return step
