"""Conversions between element types."""

from math import isfinite

import numpy as np
from xdsl.dialects import arith
from xdsl.dialects.builtin import IndexType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import tt

from . import dtypes
from .shapes import broadcast_all
from .tracing import apply, fail, value_of
from .values import Operand, as_operand, as_tensor, compare, constant, ir_type, method, tensor


def _conversion(source: dtypes.dtype, target: dtypes.dtype) -> type[Operation]:
    widens = source.primitive_bitwidth < target.primitive_bitwidth
    if source.is_floating() and target.is_floating():
        return arith.ExtFOp if widens else arith.TruncFOp
    if source.is_floating():
        return arith.FPToSIOp if target.is_int_signed() else arith.FPToUIOp
    if target.is_floating():
        return arith.SIToFPOp if source.is_int_signed() else arith.UIToFPOp
    if not widens:
        return arith.TruncIOp
    return arith.ExtSIOp if source.is_int_signed() else arith.ExtUIOp


def _cast_pointer(x: tensor, dtype: dtypes.dtype) -> tensor:
    if x.dtype.is_ptr() and dtype.is_ptr():
        return tensor(value_of(tt.BitcastOp(x.handle, dtype.ir)), dtype)
    if x.dtype.is_int():
        return tensor(value_of(tt.IntToPtrOp(cast(x, dtypes.int64).handle, dtype.ir)), dtype)
    if not dtype.is_int() or dtype.primitive_bitwidth not in (1, 64):
        fail(f"cannot cast {x.dtype} to {dtype}: an address is an integer of 64 bits")
    return cast(tensor(value_of(tt.PtrToIntOp(x.handle)), dtypes.int64), dtype)


def _clamped(x: tensor, dtype: dtypes.dtype) -> tensor:
    """Each integer, or the nearest to it that `dtype` has. The type stays that of `x`."""
    have, want = dtypes.value_range(x.dtype), dtypes.value_range(dtype)

    def bounded(op: type[Operation], limit: int) -> tensor:
        handles = [each.handle for each in broadcast_all(x, constant(limit, x.dtype))]
        return tensor(apply(op, handles, x.handle.type), x.dtype)

    if have[0] < want[0]:
        x = bounded(arith.MaxSIOp, want[0])
    if have[-1] > want[-1]:
        x = bounded(arith.MinSIOp if x.dtype.is_int_signed() else arith.MinUIOp, want[-1])
    return x


@method("cast", "to")
def cast(
    input: Operand,
    dtype: dtypes.dtype,
    fp_downcast_rounding: str | None = None,
    bitcast: bool = False,
    overflow_mode: str | None = None,
) -> tensor:
    """`input` as another type. Floats narrow to nearest even (`"rtne"`) or toward zero (`"rtz"`).

    A float truncates to an integer of at least 32 bits. An integer that does not fit wraps
    (`"trunc"`) or stops at the limit (`"saturate"`). `bitcast` keeps the bits instead.
    """
    x, dtype = as_tensor(input), dtypes.as_dtype(dtype).scalar
    if overflow_mode not in (None, "trunc", "saturate"):
        fail(f"overflow_mode must be 'trunc' or 'saturate', not {overflow_mode!r}")
    if x.dtype == dtype:
        return x
    if x.dtype.is_ptr() or dtype.is_ptr():
        return tensor(x.handle, dtype) if x.dtype.ir == dtype.ir else _cast_pointer(x, dtype)
    bits, target_bits = x.dtype.primitive_bitwidth, dtype.primitive_bitwidth
    saturates = overflow_mode == "saturate" and not (bitcast or dtype.is_bool())
    if saturates and x.dtype.is_int() and dtype.is_int() and bits >= target_bits:
        x = _clamped(x, dtype)
    if x.dtype.ir == dtype.ir:
        return tensor(x.handle, dtype)
    if bitcast:
        if bits != target_bits:
            fail(f"cannot bitcast {x.dtype} ({bits} bits) to {dtype} ({target_bits} bits)")
        return tensor(value_of(tt.BitcastOp(x.handle, dtype.ir)), dtype)
    if fp_downcast_rounding is not None:
        if fp_downcast_rounding not in ("rtne", "rtz"):
            fail(f"fp_downcast_rounding must be 'rtne' or 'rtz', not {fp_downcast_rounding!r}")
        if x.dtype.is_int() or dtype.is_int() or bits <= target_bits:
            fail(f"fp_downcast_rounding is for narrowing a float, not for {x.dtype} to {dtype}")
    if dtype.is_bool():
        unequal = "une" if x.dtype.is_floating() else "ne"
        return compare(unequal, *broadcast_all(x, constant(0, x.dtype)))
    if x.dtype.is_floating() and dtype.is_int() and target_bits < 32:
        return cast(cast(x, dtypes.int32), dtype, overflow_mode=overflow_mode)
    if x.dtype.is_floating() and bits < 32 and dtype != dtypes.float32:
        x = cast(x, dtypes.float32)
    is_custom = fp_downcast_rounding == "rtz" or x.dtype.is_fp8() or dtype.is_fp8()
    if is_custom and x.dtype.is_floating():
        rounding = (fp_downcast_rounding or "rtne") if target_bits < 32 or bits > 32 else None
        return tensor(value_of(tt.FpToFpOp(x.handle, dtype.ir, rounding)), dtype)
    return tensor(apply(_conversion(x.dtype, dtype), [x.handle], ir_type(dtype, x.shape)), dtype)


def convert(operand: Operand, dtype: dtypes.dtype) -> tensor:
    """A tensor cast to `dtype`, or a number made directly in it."""
    return cast(operand, dtype) if isinstance(operand, tensor) else constant(operand, dtype)


def coerce(value: object, dtype: dtypes.dtype) -> tensor:
    """`cast`, which for a number is done at compile time where the result is defined."""
    if isinstance(number := as_operand(value), tensor) or dtype.is_ptr():
        return cast(number, dtype)
    if dtype.is_floating():
        is_single = dtypes.dtype_of(number) == dtypes.float32
        with np.errstate(over="ignore"):
            return constant(float(np.float32(number)) if is_single else number, dtype)
    if dtype.is_bool():
        return constant(number, dtype)
    if not isfinite(number):
        return cast(number, dtype)
    least, count = dtype.get_int_min_value(), 1 << dtype.primitive_bitwidth
    return constant((int(number) - least) % count + least, dtype)


def to_index(scalar: tensor) -> SSAValue:
    if scalar.dtype.is_int_unsigned():
        scalar = cast(scalar, dtypes.int64)
    return apply(arith.IndexCastOp, [scalar.handle], IndexType())
