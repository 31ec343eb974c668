"""Closures for vector arithmetic, comparisons, reductions and casts.

The meaning of each function is that of the scalar op, from `scalar_ops.KERNELS`.
"""

from collections.abc import Callable
from itertools import takewhile
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.dialects.ave import CmpType, CombiningKind
from hfusion_xdsl.dialects.hivm.attributes import UnsignedMode
from hfusion_xdsl.execution.a5.machine import machine_of
from hfusion_xdsl.execution.a5.registers import (
    Codes,
    LaneMask,
    Mask,
    Register,
    either,
    lane_dtype,
    register,
    register_bytes,
    splat,
    zeros,
)
from hfusion_xdsl.execution.a5.ub import UnifiedBuffer
from hfusion_xdsl.execution.common.rounding import F64, float_to_int, round_to_integral, to_float
from hfusion_xdsl.execution.common.scalar_ops import KERNELS, Kernel, divides, kernel_of
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import (
    SIGNED,
    UNSIGNED,
    Array,
    DType,
    bits,
    finfo,
    is_float,
)
from hfusion_xdsl.execution.engine.limits import Fault

ARITHMETIC = Table()

_BITWISE = ("arith.andi", "arith.ori", "arith.xori", np.invert)
"""These take the bits of floats too."""

Meaning: TypeAlias = str | Kernel | None
"""A scalar op's name, or a function of the operands before the mask. `None` cannot be run."""


def _reordered(name: str, *order: int) -> Kernel:
    """A scalar op that takes the instruction's operands in another order."""

    def kernel(*operands: Array) -> Array:
        return KERNELS[name](*(operands[number] for number in order))

    return kernel


def _exp_of_difference(a: Array, b: Array) -> Array:
    return KERNELS["math.exp"](KERNELS["arith.subf"](a, b))


def _add_product(total: Array, a: Array, b: Array) -> Array:
    return total + a * b


_MEANINGS: dict[type[Operation], tuple[Meaning, Meaning]] = {
    op: meaning
    for ops, meaning in {
        (ave.VAddOp, ave.VAddsOp): ("arith.addi", "arith.addf"),
        (ave.VSubOp,): ("arith.subi", "arith.subf"),
        (ave.VMulOp, ave.VMulsOp): ("arith.muli", "arith.mulf"),
        (ave.VMulaOp,): (_add_product, _reordered("math.fma", 1, 2, 0)),
        (ave.VDivOp, ave.VDivFHPOp): ("arith.divsi", "arith.divf"),
        (ave.VModOp,): ("arith.remsi", "arith.remf"),
        (ave.VModUIOp,): ("arith.remui", None),
        (ave.VMinOp, ave.VMinsOp, ave.VSMinOp, ave.VSMinsOp): ("arith.minsi", "arith.minimumf"),
        (ave.VMaxOp, ave.VMaxsOp, ave.VSMaxOp, ave.VSMaxsOp): ("arith.maxsi", "arith.maximumf"),
        (ave.VUMinOp, ave.VUMinsOp): ("arith.minui", None),
        (ave.VUMaxOp, ave.VUMaxsOp): ("arith.maxui", None),
        (ave.VAndOp,): ("arith.andi", "arith.andi"),
        (ave.VOrOp,): ("arith.ori", "arith.ori"),
        (ave.VXorOp,): ("arith.xori", "arith.xori"),
        (ave.VNotOp,): (np.invert, np.invert),
        (ave.VNegOp,): (np.negative, "arith.negf"),
        (ave.VAbsOp,): ("math.absi", "math.absf"),
        (ave.VExpOp,): (None, "math.exp"),
        (ave.VExpDifOp,): (None, _exp_of_difference),
        (ave.VLnOp,): (None, "math.log"),
        (ave.VSqrtOp,): (None, "math.sqrt"),
        (ave.VShlOp, ave.VShlsOp): ("arith.shli", None),
        (ave.VShrOp, ave.VShrsOp): ("arith.shrui", None),
    }.items()
    for op in ops
}
"""For each lanewise instruction, its meaning for integers and for floats."""
LANEWISE = tuple(_MEANINGS)
_REDUCTIONS: dict[CombiningKind, tuple[str, str | None]] = {
    CombiningKind.ADD: ("arith.addi", "arith.addf"),
    CombiningKind.MIN: ("arith.minsi", "arith.minimumf"),
    CombiningKind.MAX: ("arith.maxsi", "arith.maximumf"),
    CombiningKind.UMIN: ("arith.minui", None),
    CombiningKind.UMAX: ("arith.maxui", None),
    CombiningKind.XORI: ("arith.xori", None),
}
_COMPARISONS: dict[CmpType, tuple[str, str | None]] = {
    CmpType.EQ: ("eq", "oeq"),
    CmpType.NE: ("ne", "une"),
    CmpType.LT: ("slt", "olt"),
    CmpType.LE: ("sle", "ole"),
    CmpType.GT: ("sgt", "ogt"),
    CmpType.GE: ("sge", "oge"),
    CmpType.ULT: ("ult", None),
    CmpType.ULE: ("ule", None),
    CmpType.UGT: ("ugt", None),
    CmpType.UGE: ("uge", None),
}
_FROM_UNSIGNED = (UnsignedMode.UI2SI, UnsignedMode.UI2UI)
_TO_UNSIGNED = (UnsignedMode.SI2UI, UnsignedMode.UI2UI)

Reader: TypeAlias = Callable[[Slots], Register]


def _reader(op: Operation, value: SSAValue, dtype: DType, builder: Builder) -> Reader:
    if not isinstance(value.type, VectorType):
        return splat(op, value, dtype, builder)
    return itemgetter(builder.slot(value))


def masked_codes(lanes: LaneMask, codes: Codes, op: Operation, ub: UnifiedBuffer) -> Codes:
    """The codes of a masked op's result: a lane is undefined unless it is known to be active."""
    if lanes.full:
        return codes
    inactive = np.uint8(ub.code(op, "a lane that the mask of {} leaves out"))
    codes = np.where(lanes.active, 0 if codes is None else codes, inactive)
    return codes if lanes.undefined is None else np.where(lanes.undefined, lanes.undefined, codes)


def meaning_of(op: Any, dtype: DType, builder: Builder) -> str | Kernel:
    meaning = _MEANINGS[type(op)][is_float(dtype)]
    widens = meaning is _exp_of_difference and dtype.itemsize < 4
    if meaning is None or widens or op.pass_thru is not None:
        raise Fault(f"this form of '{op.name}' can be read but not run")
    if meaning == "arith.divsi" and op.cast.data is hivm.Cast.UNSIGNED:
        return "arith.divui"
    if meaning == "arith.shrui":
        if (signed := builder.template[builder.slot(op.signed)]) is None:
            raise Fault("whether a shift is signed must be a constant")
        return "arith.shrsi" if signed else meaning
    return meaning


@ARITHMETIC.register(*LANEWISE)
def _lanewise(op: Any, builder: Builder) -> Step:
    dtype, ub = lane_dtype(op.res, builder), machine_of(builder).ub
    meaning, width = meaning_of(op, dtype, builder), dtype.itemsize
    values = takewhile(lambda value: value is not op.mask, op.operands)
    if isinstance(op, ave.VShlsOp | ave.VShrsOp) and op.amount.type != op.res.type.element_type:
        raise Fault("only a shift by a scalar of the element type can be run")
    readers = [_reader(op, value, dtype, builder) for value in values]
    kernel = KERNELS[meaning] if isinstance(meaning, str) else meaning
    is_division = isinstance(meaning, str) and divides(meaning)
    read_as = SIGNED[width] if meaning in _BITWISE else dtype
    mask, out = builder.slots((op.mask, op.res))

    def step(slots: Slots) -> None:
        arrays: list[Array] = []
        codes = None
        for read in readers:
            operand = read(slots)
            arrays.append(operand.data.view(read_as))
            if operand.undefined is not None:
                codes = either(codes, operand.lane_codes(width))
        if is_division and not arrays[1].all():
            codes = either(codes, (arrays[1] == 0) * np.uint8(ub.code(op, "a division by 0 in {}")))
        slots[out] = register(
            kernel(*arrays), masked_codes(slots[mask].lanes(width), codes, op, ub)
        )

    return step


@ARITHMETIC.register(ave.MullOp)
def _long_product(op: ave.MullOp, builder: Builder) -> Step:
    dtype, ub = lane_dtype(op.low, builder), machine_of(builder).ub
    if dtype != SIGNED[4] or op.pass_thru is not None:
        raise Fault(f"this form of '{op.name}' can be read but not run")
    lhs, rhs, mask, low, high = builder.slots((op.lhs, op.rhs, op.mask, op.low, op.high))

    def step(slots: Slots) -> None:
        a, b = slots[lhs], slots[rhs]
        product = a.data.view(dtype).astype(np.int64) * b.data.view(dtype)
        codes = either(a.lane_codes(4), b.lane_codes(4))
        codes = masked_codes(slots[mask].lanes(4), codes, op, ub)
        slots[low] = register(product.astype(dtype), codes)
        slots[high] = register((product >> 32).astype(dtype), codes)

    return step


def comparison_of(op: ave.VCmpOp | ave.VCmpsOp, dtype: DType) -> Kernel:
    if (predicate := _COMPARISONS[op.cmp.data][is_float(dtype)]) is None:
        raise Fault(f"<{op.cmp.data}> compares integers, not floats")
    return kernel_of("arith.cmpf" if is_float(dtype) else "arith.cmpi", predicate)


@ARITHMETIC.register(ave.VCmpOp, ave.VCmpsOp)
def _compare(op: ave.VCmpOp | ave.VCmpsOp, builder: Builder) -> Step:
    dtype = lane_dtype(op.operands[0], builder)
    lhs, rhs = (_reader(op, value, dtype, builder) for value in op.operands[:2])
    kernel, mask, width = comparison_of(op, dtype), builder.slot(op.mask), dtype.itemsize

    def compare(slots: Slots) -> Mask:
        a, b, lanes = lhs(slots), rhs(slots), slots[mask].lanes(width)
        codes = either(a.lane_codes(width), b.lane_codes(width))
        codes = either(None if codes is None else codes * lanes.active, lanes.undefined)
        holds = kernel(a.data.view(dtype), b.data.view(dtype))
        return Mask.of_lanes(holds & lanes.active, width, codes)

    return builder.assign(op.res, compare)


@ARITHMETIC.register(ave.ReductionOp)
def _reduce(op: ave.ReductionOp, builder: Builder) -> Step:
    dtype, ub = lane_dtype(op.src, builder), machine_of(builder).ub
    if (name := _REDUCTIONS[op.kind.data][is_float(dtype)]) is None or op.res.type != op.src.type:
        raise Fault(f"this form of '{op.name}' can be read but not run")
    kernel, (source, mask), width = KERNELS[name], builder.slots(op.operands), dtype.itemsize
    blank = zeros(register_bytes(builder))

    def reduce(slots: Slots) -> Register:
        lanes = slots[mask].lanes(width)
        values: Array = slots[source].data.view(dtype)
        if op.kind.data is CombiningKind.ADD:
            values = np.where(lanes.active, values, np.zeros_like(values))
        else:
            values = values[lanes.active]
        while (half := len(values) // 2) > 0:
            pairs = kernel(values[: 2 * half : 2], values[1 : 2 * half : 2])
            values = np.concatenate((pairs, values[2 * half :]))
        data, codes = blank.copy(), blank + ub.code(op, "a lane that {} does not fill")
        if len(values):
            data[: values.nbytes] = values.view(np.uint8)
            taken = slots[source].lane_codes(width)
            taken = either(None if taken is None else taken * lanes.active, lanes.undefined)
            codes[:width] = 0 if taken is None else taken.max()
        return Register(data, codes)

    return builder.assign(op.res, reduce)


Conversion: TypeAlias = Callable[[Array], tuple[Array, Array | None]]
"""Gives the converted lanes, and those among them whose value is not documented."""


def conversion_of(op: ave.CastOperation, source: DType, to: DType) -> Conversion:
    rnd, sat = op.properties.get("rnd"), op.properties.get("sat")
    mode: str = rnd.data.value if isinstance(rnd, hivm.RoundModeAttr) else "rint"
    if mode == "truncwithoverflow" and isinstance(op, ave.VFpToSIOp | ave.VFpToUIOp):
        mode = "trunc"  # The vendor lowers both to one intrinsic.
    if mode == "truncwithoverflow" or (isinstance(op, ave.VTrcOp) and source != to):
        raise Fault(f"this form of '{op.name}' can be read but not run")
    read_as = UNSIGNED[source.itemsize] if isinstance(op, ave.VExtUIOp | ave.VUIToFpOp) else source

    if isinstance(op, ave.VTrcOp):
        return lambda x: (round_to_integral(x, mode), None)
    if isinstance(op, ave.VFpToSIOp | ave.VFpToUIOp):
        unsigned = isinstance(op, ave.VFpToUIOp)

        def to_integer(x: Array) -> tuple[Array, Array | None]:
            whole = round_to_integral(x, mode)
            result = float_to_int(whole, to, unsigned=unsigned)
            if sat is None or sat:
                return result, None
            return result, (bits(result) if unsigned else result) != whole.astype(F64)

        return to_integer
    if isinstance(op, ave.VTruncFOp) and sat:
        most = float(finfo(to).max)
        return lambda x: (to_float(x.astype(F64).clip(-most, most), to, mode), ~np.isfinite(x))
    if isinstance(op, ave.VTruncIOp) and sat:
        # With no `uni`, the vendor picks an unsigned destination for 8 bits.
        usual = UnsignedMode.SI2UI if to.itemsize == 1 else UnsignedMode.SI2SI
        signs = op.uni.data if op.uni else usual
        read_as = UNSIGNED[source.itemsize] if signs in _FROM_UNSIGNED else source
        limits = np.iinfo(UNSIGNED[to.itemsize] if signs in _TO_UNSIGNED else to)
        return lambda x: (
            x.view(read_as).astype(np.int64).clip(limits.min, limits.max).astype(to),
            None,
        )
    if is_float(to):
        return lambda x: (to_float(x.view(read_as), to, mode), None)
    return lambda x: (x.view(read_as).astype(to), None)


@ARITHMETIC.register(ave.CastOperation)
def _cast(op: ave.CastOperation, builder: Builder) -> Step:
    source, to = lane_dtype(op.src, builder), lane_dtype(op.res, builder)
    machine, convert = machine_of(builder), conversion_of(op, source, to)
    ub, (place, mask) = machine.ub, builder.slots(op.operands)
    ratio = max(source.itemsize, to.itemsize) // min(source.itemsize, to.itemsize)
    if ratio == 4 and "pp" not in op.properties:
        raise Fault(f"the lanes of a 4:1 '{op.name}' are not documented, so it cannot be run")
    part, every = slice(op.position % ratio, None, ratio), slice(None)
    taken, filled = (part, every) if source.itemsize < to.itemsize else (every, part)
    has_sat = "sat" in op.properties

    def cast(slots: Slots) -> Register:
        if has_sat and not machine.casts_heed_sat:
            machine.warn(
                "on a device this cast ignores its `sat`, since the kernel has not run "
                f"'hivm.hir.set_ctrl false at ctrl[{machine.target.saturation_control_bit}]'",
                op,
            )
        value: Register = slots[place]
        lanes, unknown = convert(np.ascontiguousarray(value.data.view(source)[taken]))
        enabled = slots[mask].lanes(source.itemsize)
        codes = masked_codes(enabled, value.lane_codes(source.itemsize), op, ub)
        codes = None if codes is None else codes[taken]
        if unknown is not None and unknown.any():
            code = ub.code(op, "a value that is out of the range of {}")
            codes = either(codes, unknown * np.uint8(code))
        if len(lanes) == (count := len(value.data) // to.itemsize):
            return register(lanes, codes)
        data = np.zeros(count, to)
        spread = np.full(count, ub.code(op, "a lane that {} does not fill"), np.uint8)
        data[filled], spread[filled] = lanes, 0 if codes is None else codes
        return register(data, spread)

    return builder.assign(op.res, cast)
