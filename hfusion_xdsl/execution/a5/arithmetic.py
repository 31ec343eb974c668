"""Closures for vector arithmetic, comparisons, reductions and casts.

The meaning of each function is that of the scalar op, from `scalar_ops.FUNCTIONS`.
"""

from collections.abc import Callable
from itertools import takewhile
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
from hfusion_xdsl.execution.common.scalar_ops import DIVISIONS, FUNCTIONS, Kernel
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

_BITWISE = ("andi", "ori", "xori", "not")
_KERNELS: dict[str, Kernel] = FUNCTIONS | {"not": np.invert, "negi": np.negative}
Meaning: TypeAlias = str | Kernel | None
"""A key of `_KERNELS`, or a function of the operands before the mask. `None` cannot be run."""
_MEANINGS: dict[type[Operation], tuple[Meaning, Meaning]] = {
    op: meaning
    for ops, meaning in {
        (ave.VAddOp, ave.VAddsOp): ("addi", "addf"),
        (ave.VSubOp,): ("subi", "subf"),
        (ave.VMulOp, ave.VMulsOp): ("muli", "mulf"),
        (ave.VDivOp, ave.VDivFHPOp): ("divsi", "divf"),
        (ave.VModOp,): ("remsi", "remf"),
        (ave.VModUIOp,): ("remui", None),
        (ave.VMinOp, ave.VMinsOp, ave.VSMinOp, ave.VSMinsOp): ("minsi", "minimumf"),
        (ave.VMaxOp, ave.VMaxsOp, ave.VSMaxOp, ave.VSMaxsOp): ("maxsi", "maximumf"),
        (ave.VUMinOp, ave.VUMinsOp): ("minui", None),
        (ave.VUMaxOp, ave.VUMaxsOp): ("maxui", None),
        (ave.VAndOp,): ("andi", "andi"),
        (ave.VOrOp,): ("ori", "ori"),
        (ave.VXorOp,): ("xori", "xori"),
        (ave.VNotOp,): ("not", "not"),
        (ave.VNegOp,): ("negi", "negf"),
        (ave.VAbsOp,): ("absi", "absf"),
        (ave.VExpOp,): (None, "exp"),
        (ave.VLnOp,): (None, "log"),
        (ave.VSqrtOp,): (None, "sqrt"),
        (ave.VShlOp, ave.VShlsOp): ("shli", None),
        (ave.VShrOp, ave.VShrsOp): ("shrui", None),
    }.items()
    for op in ops
}
"""For each lanewise instruction, its meaning for integers and for floats."""
_REDUCTIONS: dict[CombiningKind, tuple[str, str | None]] = {
    CombiningKind.ADD: ("addi", "addf"),
    CombiningKind.MIN: ("minsi", "minimumf"),
    CombiningKind.MAX: ("maxsi", "maximumf"),
    CombiningKind.UMIN: ("minui", None),
    CombiningKind.UMAX: ("maxui", None),
    CombiningKind.XORI: ("xori", None),
}
_COMPARISONS: dict[CmpType, tuple[str, str | None]] = {
    CmpType.EQ: ("cmpi eq", "cmpf oeq"),
    CmpType.NE: ("cmpi ne", "cmpf une"),
    CmpType.LT: ("cmpi slt", "cmpf olt"),
    CmpType.LE: ("cmpi sle", "cmpf ole"),
    CmpType.GT: ("cmpi sgt", "cmpf ogt"),
    CmpType.GE: ("cmpi sge", "cmpf oge"),
    CmpType.ULT: ("cmpi ult", None),
    CmpType.ULE: ("cmpi ule", None),
    CmpType.UGT: ("cmpi ugt", None),
    CmpType.UGE: ("cmpi uge", None),
}
_FROM_UNSIGNED = (UnsignedMode.UI2SI, UnsignedMode.UI2UI)
_TO_UNSIGNED = (UnsignedMode.SI2UI, UnsignedMode.UI2UI)

Reader: TypeAlias = Callable[[Slots], Register]


def _reader(op: Operation, value: SSAValue, dtype: DType, builder: Builder) -> Reader:
    if not isinstance(value.type, VectorType):
        return splat(op, value, dtype, builder)
    place = builder.slot(value)
    return lambda slots: slots[place]


def masked_codes(lanes: LaneMask, codes: Codes, op: Operation, ub: UnifiedBuffer) -> Codes:
    """The codes of a masked op's result: a lane is undefined unless it is known to be active."""
    if lanes.full:
        return codes
    inactive = np.uint8(ub.code(op, "a lane that the mask of {} leaves out"))
    codes = np.where(lanes.active, 0 if codes is None else codes, inactive)
    return codes if lanes.undefined is None else np.where(lanes.undefined, lanes.undefined, codes)


def _meaning(op: Any, dtype: DType, builder: Builder) -> str | Kernel:
    name = _MEANINGS[type(op)][is_float(dtype)]
    if name is None or op.pass_thru is not None:
        raise Fault(f"this form of '{op.name}' can be read but not run")
    if name == "divsi" and op.cast.data is hivm.Cast.UNSIGNED:
        return "divui"
    if name == "shrui":
        if (signed := builder.template[builder.slot(op.signed)]) is None:
            raise Fault("whether a shift is signed must be a constant")
        return "shrsi" if signed else name
    return name


@ARITHMETIC.register(*_MEANINGS)
def _lanewise(op: Any, builder: Builder) -> Step:
    dtype, ub = lane_dtype(op.res, builder), machine_of(builder).ub
    meaning, width = _meaning(op, dtype, builder), dtype.itemsize
    values = takewhile(lambda value: value is not op.mask, op.operands)
    if isinstance(op, ave.VShlsOp | ave.VShrsOp) and op.amount.type != op.res.type.element_type:
        raise Fault("only a shift by a scalar of the element type can be run")
    readers = [_reader(op, value, dtype, builder) for value in values]
    kernel = _KERNELS[meaning] if isinstance(meaning, str) else meaning
    divides, read_as = meaning in DIVISIONS, SIGNED[width] if meaning in _BITWISE else dtype
    mask, out = builder.slots((op.mask, op.res))

    def step(slots: Slots) -> None:
        arrays: list[Array] = []
        codes = None
        for read in readers:
            operand = read(slots)
            arrays.append(operand.data.view(read_as))
            if operand.undefined is not None:
                codes = either(codes, operand.lane_codes(width))
        if divides and not arrays[1].all():
            codes = either(codes, (arrays[1] == 0) * np.uint8(ub.code(op, "a division by 0 in {}")))
        slots[out] = register(
            kernel(*arrays), masked_codes(slots[mask].lanes(width), codes, op, ub)
        )

    return step


@ARITHMETIC.register(ave.VCmpOp, ave.VCmpsOp)
def _compare(op: ave.VCmpOp | ave.VCmpsOp, builder: Builder) -> Step:
    dtype = lane_dtype(op.operands[0], builder)
    if (name := _COMPARISONS[op.cmp.data][is_float(dtype)]) is None:
        raise Fault(f"<{op.cmp.data}> compares integers, not floats")
    lhs, rhs = (_reader(op, value, dtype, builder) for value in op.operands[:2])
    kernel, mask, width = FUNCTIONS[name], builder.slot(op.mask), dtype.itemsize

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
    kernel, (source, mask), width = FUNCTIONS[name], builder.slots(op.operands), dtype.itemsize
    blank = zeros(register_bytes(builder))

    def reduce(slots: Slots) -> Register:
        lanes = slots[mask].lanes(width)
        values = slots[source].data.view(dtype)[lanes.active]
        while (half := len(values) // 2) > 0:
            pairs = kernel(values[: 2 * half : 2], values[1 : 2 * half : 2])
            values = np.concatenate((pairs, values[2 * half :]))
        data, codes = blank.copy(), blank + ub.code(op, "a lane that {} does not fill")
        if len(values) or op.kind.data is CombiningKind.ADD:
            data[: values.nbytes] = values.view(np.uint8)
            taken = slots[source].lane_codes(width)
            taken = either(None if taken is None else taken * lanes.active, lanes.undefined)
            codes[:width] = 0 if taken is None else taken.max()
        return Register(data, codes)

    return builder.assign(op.res, reduce)


Conversion: TypeAlias = Callable[[Array], tuple[Array, Array | None]]
"""Gives the converted lanes, and those among them whose value is not documented."""


def _conversion(op: ave.CastOperation, source: DType, to: DType) -> Conversion:
    rnd, sat = op.properties.get("rnd"), op.properties.get("sat")
    mode = rnd.data.value if isinstance(rnd, hivm.RoundModeAttr) else "rint"
    if mode == hivm.RoundMode.TRUNCWITHOVERFLOW or (isinstance(op, ave.VTrcOp) and source != to):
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
    machine, source, to = (
        machine_of(builder),
        lane_dtype(op.src, builder),
        lane_dtype(op.res, builder),
    )
    ub, convert, (place, mask) = machine.ub, _conversion(op, source, to), builder.slots(op.operands)
    ratio = max(source.itemsize, to.itemsize) // min(source.itemsize, to.itemsize)
    if ratio == 4 and "pp" not in op.properties:
        raise Fault(f"the lanes of a 4:1 '{op.name}' are not documented, so it cannot be run")
    part, every = slice(op.position % ratio, None, ratio), slice(None)
    taken, filled = (part, every) if source.itemsize < to.itemsize else (every, part)
    count, has_sat = register_bytes(builder) // to.itemsize, "sat" in op.properties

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
        if len(lanes) == count:
            return register(lanes, codes)
        data = np.zeros(count, to)
        spread = np.full(count, ub.code(op, "a lane that {} does not fill"), np.uint8)
        data[filled], spread[filled] = lanes, 0 if codes is None else codes
        return register(data, spread)

    return builder.assign(op.res, cast)
