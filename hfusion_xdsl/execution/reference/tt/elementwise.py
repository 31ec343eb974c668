"""Casts and functions of one element. They take tensors of any shape, so regions use them too."""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.ir import Operation

from hfusion_xdsl.dialects import tt
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.common.rounding import to_float
from hfusion_xdsl.execution.common.scalar_ops import apply, with_marks
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import INDEX, Array, bits, dtype_of, is_float, signed
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.execution.reference.base import TENSORS, Operands, builder_for, meaning_of
from hfusion_xdsl.execution.reference.library import library_call


def _same_bits(op: tt.CastOperation, x: Tensor) -> Tensor:
    return Tensor(x.data.view(dtype_of(op.result.type)), x.undefined)


def _convert(op: tt.FpToFpOp, x: Tensor) -> Tensor:
    mode = "trunc" if op.rounding == tt.RoundingMode.attr("rtz") else "rint"
    return Tensor(np.asarray(to_float(x.data, dtype_of(op.result.type), mode)), x.undefined)


def _clamp(op: tt.ClampFOp, x: Tensor, low: Tensor, high: Tensor) -> Tensor:
    keeps_nan = op.propagate_nan == tt.PropagateNan.attr("all")
    up, down = (
        ("arith.maximumf", "arith.minimumf") if keeps_nan else ("arith.maxnumf", "arith.minnumf")
    )
    return apply(up, (apply(down, (x, high), x.data.dtype), low), x.data.dtype)


def _remainder(op: tt.ModOp, a: Tensor, b: Tensor) -> Tensor:
    return apply("arith.remf" if is_float(a.data.dtype) else "arith.remsi", (a, b), a.data.dtype)


def _high_half(a: Array, b: Array) -> Array:
    """Of the product of two u64, from the products of their halves."""
    (a1, a0), (b1, b0) = ((x >> 32, x & 0xFFFFFFFF) for x in (a, b))
    middle = a1 * b0 + (a0 * b0 >> 32)
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (middle & 0xFFFFFFFF)) >> 32)


def _high_product(op: tt.MulhiUIOp, a: Tensor, b: Tensor) -> Tensor:
    x, y = (bits(each.data).astype(np.uint64) for each in (a, b))
    width = 8 * a.data.itemsize
    high = _high_half(x, y) if width == 64 else x * y >> width
    return with_marks(np.asarray(high).astype(a.data.dtype), a.undefined, b.undefined)


def _as(name: str) -> Callable[..., Tensor]:
    return lambda op, *operands: apply(name, operands, operands[0].data.dtype)  # type: ignore


def _external(op: tt.ExternElementwiseOp, *operands: Tensor) -> Tensor:
    return library_call(op, operands)


def pointee_size(op: Operation) -> int:
    """The bytes of an element that the first operand points to."""
    return dtype_of(tt.pointee_of(element_of(op.operands[0].type))).itemsize


def add_pointer(op: Operation, pointer: Tensor, offset: Tensor) -> Tensor:
    return _moved(pointer, offset, pointee_size(op))


def _moved(pointer: Tensor, offset: Tensor, size: int) -> Tensor:
    distance = np.multiply(signed(offset.data), size, dtype=INDEX)
    return with_marks(np.asarray(pointer.data + distance), pointer.undefined, offset.undefined)


ELEMENTWISE: dict[type[Operation], Callable[..., Tensor]] = {
    **dict.fromkeys((tt.BitcastOp, tt.IntToPtrOp, tt.PtrToIntOp), _same_bits),
    tt.FpToFpOp: _convert,
    tt.ClampFOp: _clamp,
    tt.ModOp: _remainder,
    tt.MulhiUIOp: _high_product,
    tt.PreciseSqrtOp: _as("math.sqrt"),
    tt.PreciseDivFOp: _as("arith.divf"),
    tt.ExternElementwiseOp: _external,
    tt.AddPtrOp: add_pointer,
}
"""Each takes the op, then its operands."""


@meaning_of(*ELEMENTWISE)
def _elementwise(op: Any, given: Operands) -> Tensor:
    return ELEMENTWISE[type(op)](op, *(given[value] for value in op.operands))


@TENSORS.register(tt.AddPtrOp)
def _add_pointer(op: tt.AddPtrOp, builder: Builder) -> Step | None:
    """A single pointer is moved in plain Python."""
    (start, by), size = op.operands, pointee_size(op)
    if not isinstance(start.type, tt.PointerType) or dtype_of(by.type).kind != "i":
        return builder_for(lambda _, given: _moved(given[start], given[by], size))(op, builder)
    pointer, offset, out = builder.slots((start, by, op.result))

    def step(slots: Slots) -> None:
        a, b = slots[pointer], slots[offset]
        slots[out] = None if a is None or b is None else (a + b * size + 2**63) % 2**64 - 2**63

    return step
