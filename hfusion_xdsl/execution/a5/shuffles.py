"""Closures for the ops that fill a register, move its bytes, or make a mask."""

from collections.abc import Callable
from typing import Any

import numpy as np
from xdsl.dialects import vector
from xdsl.ir import Operation

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.ave import PgePattern
from hfusion_xdsl.execution.a5.machine import machine_of
from hfusion_xdsl.execution.a5.registers import (
    DEFINED,
    Mask,
    Register,
    either,
    first_lanes,
    lane_dtype,
    mask_width,
    rearrange,
    register,
    splat,
)
from hfusion_xdsl.execution.common.rounding import to_float
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import UNSIGNED, Array, is_float
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.target import REGISTER_BYTES

LANES = Table()

_HALF = REGISTER_BYTES // 2
_ZERO = Register(DEFINED)


@LANES.register(vector.BitcastOp)
def _bitcast(op: vector.BitcastOp, builder: Builder) -> Step:
    lane_dtype(op.source)
    lane_dtype(op.result)
    source = builder.slot(op.source)
    return builder.assign(op.result, lambda slots: slots[source])


@LANES.register(ave.VIntlvOp, ave.VDintlvOp)
def _shuffle(op: ave.VIntlvOp | ave.VDintlvOp, builder: Builder) -> Step:
    lanes = UNSIGNED[lane_dtype(op.res1).itemsize]
    lhs, rhs, first, second = builder.slots((op.lhs, op.rhs, op.res1, op.res2))
    both = np.arange(2 * REGISTER_BYTES // lanes.itemsize)
    order = both.reshape((2, -1) if isinstance(op, ave.VIntlvOp) else (-1, 2)).T.ravel()

    def deal(a: Array, b: Array) -> Array:
        return np.concatenate((a, b)).view(lanes)[order].view(np.uint8)

    def step(slots: Slots) -> None:
        a, b = slots[lhs], slots[rhs]
        data = deal(a.data, b.data)
        low, high = data[:REGISTER_BYTES], data[REGISTER_BYTES:]
        if a.undefined is None and b.undefined is None:
            slots[first], slots[second] = Register(low), Register(high)
        else:
            codes = deal(a.codes(), b.codes())
            slots[first] = register(low, codes[:REGISTER_BYTES])
            slots[second] = register(high, codes[REGISTER_BYTES:])

    return step


def _half(op: ave.VPackOp | ave.VUnpackOp) -> slice:
    return slice(op.part.value.data * _HALF, (op.part.value.data + 1) * _HALF)


@LANES.register(ave.VPackOp)
def _pack(op: ave.VPackOp, builder: Builder) -> Step:
    width, source, half = lane_dtype(op.src).itemsize, builder.slot(op.src), _half(op)
    ub, kept = machine_of(builder).ub, np.arange(REGISTER_BYTES) % width < width // 2
    if width == 1:
        raise Fault("vpack takes lanes of 16 or 32 bits")

    def pack(slots: Slots) -> Register:
        data, codes = DEFINED.copy(), DEFINED + ub.code(op, "the half that {} does not fill")
        data[half], codes[half] = slots[source].data[kept], slots[source].codes()[kept]
        return Register(data, codes)

    return builder.assign(op.res, pack)


@LANES.register(ave.VUnpackOp)
def _unpack(op: ave.VUnpackOp, builder: Builder) -> Step:
    width, source, half = lane_dtype(op.src).itemsize, builder.slot(op.src), _half(op)
    if width == 4:
        raise Fault("vunpack takes lanes of 8 or 16 bits")

    def widen(content: Array) -> Array:
        return content[half].view(UNSIGNED[width]).astype(UNSIGNED[2 * width]).view(np.uint8)

    return builder.assign(op.res, lambda slots: rearrange(widen, slots[source]))


@LANES.register(ave.VciOp)
def _ramp(op: ave.VciOp, builder: Builder) -> Step:
    if op.increase_p.data is not ave.VciType.INCREASE:
        raise Fault("the vendor's sources disagree on what <DECREASE> gives, so it cannot be run")
    dtype = lane_dtype(op.res)
    start, ramp = splat(op, op.start, dtype, builder), np.arange(REGISTER_BYTES // dtype.itemsize)
    steps = to_float(ramp, dtype) if is_float(dtype) else ramp.astype(dtype)

    def count(slots: Slots) -> Register:
        first = start(slots)
        return register(first.data.view(dtype) + steps, first.undefined)

    return builder.assign(op.res, count)


def _select(mask: Mask, width: int, chosen: Register, other: Register) -> Register:
    lanes = mask.lanes(width)
    if lanes.full:
        return chosen
    active = lanes.active.repeat(width)
    result = rearrange(lambda a, b: np.where(active, a, b), chosen, other)  # type: ignore
    if lanes.undefined is None:
        return result
    return Register(result.data, either(lanes.undefined.repeat(width), result.undefined))


@LANES.register(ave.VSelOp)
def _vsel(op: ave.VSelOp, builder: Builder) -> Step:
    width, (mask, a, b) = lane_dtype(op.res).itemsize, builder.slots(op.operands)
    return builder.assign(op.res, lambda slots: _select(slots[mask], width, slots[a], slots[b]))


@LANES.register(ave.ScalarBroadcastOp)
def _scalar_broadcast(op: ave.ScalarBroadcastOp, builder: Builder) -> Step:
    return builder.assign(op.res, splat(op, op.scalar, lane_dtype(op.res), builder))


@LANES.register(ave.BroadcastOp)
def _broadcast(op: ave.BroadcastOp, builder: Builder) -> Step:
    dtype, mask = lane_dtype(op.res), builder.slot(op.mask)
    value = splat(op, op.scalar, dtype, builder)
    return builder.assign(op.res, lambda s: _select(s[mask], dtype.itemsize, value(s), _ZERO))


@LANES.register(ave.VectorBroadcastOp)
def _vector_broadcast(op: ave.VectorBroadcastOp, builder: Builder) -> Step:
    width, (source, mask) = lane_dtype(op.src).itemsize, builder.slots(op.operands)
    taken = np.arange(REGISTER_BYTES) % width + (0 if op.low.value.data else REGISTER_BYTES - width)

    def broadcast(slots: Slots) -> Register:
        return _select(slots[mask], width, rearrange(lambda a: a[taken], slots[source]), _ZERO)  # type: ignore

    return builder.assign(op.res, broadcast)


@LANES.register(ave.PgeOp)
def _pge(op: ave.PgeOp, builder: Builder) -> Step:
    pattern, lane = op.pattern.data, np.arange(REGISTER_BYTES // mask_width(op.res))
    if pattern in (PgePattern.M3, PgePattern.M4):
        active = lane % int(pattern.removeprefix("M")) == 0
    elif pattern.startswith("VL"):
        active = lane < int(pattern.removeprefix("VL"))
    else:
        active = lane < len(lane) * {"ALL": 1, "H": 1 / 2, "Q": 1 / 4, "ALLF": 0}[pattern]
    mask = Mask.of_lanes(active)
    return builder.assign(op.res, lambda _: mask)


def _check_count(count: int) -> None:
    if not 0 <= count < 2**32:
        raise Fault(f"the count is read as 32 unsigned bits, but it is {count}")


@LANES.register(ave.PltOp)
def _plt(op: ave.PltOp, builder: Builder) -> Step:
    width, read = mask_width(op.res), builder.integers(op.operands)
    lanes, (out, rest) = REGISTER_BYTES // width, builder.slots(op.results)

    def step(slots: Slots) -> None:
        (count,) = read(slots)
        _check_count(count)
        slots[out], slots[rest] = first_lanes(min(count, lanes), width), max(count - lanes, 0)

    return step


@LANES.register(ave.PltmOp)
def _pltm(op: ave.PltmOp, builder: Builder) -> Step:
    width, read = mask_width(op.res), builder.integers(op.operands)
    lanes = REGISTER_BYTES // width

    def mask(slots: Slots) -> Mask:
        offset, bound = read(slots)
        _check_count(bound)
        if offset % lanes or not 0 <= offset // lanes <= 0xFFFF:
            raise Fault(f"the offset is {offset}, but must be {lanes} times a 16-bit number")
        return first_lanes(min(max(bound - offset, 0), lanes), width)

    return builder.assign(op.res, mask)


def _not(a: Mask) -> Mask:
    return Mask(~a.bits, a.undefined)


def _and(a: Mask, b: Mask) -> Mask:
    """A bit that is known to be 0 decides, even if the other is undefined."""
    if (codes := either(a.undefined, b.undefined)) is not None:
        for each in (a, b):
            codes = codes * (
                each.bits if each.undefined is None else each.bits | (each.undefined > 0)
            )
    return Mask(a.bits & b.bits, codes)


def _or(a: Mask, b: Mask) -> Mask:
    return _not(_and(_not(a), _not(b)))


def _xor(a: Mask, b: Mask) -> Mask:
    return Mask(a.bits ^ b.bits, either(a.undefined, b.undefined))


_LOGIC: dict[type[Operation], Callable[..., Mask]] = {
    ave.PregAndOp: _and,
    ave.PregOrOp: _or,
    ave.PregXorOp: _xor,
    ave.PregNotOp: _not,
}


@LANES.register(*_LOGIC)
def _logic(op: Any, builder: Builder) -> Step:
    function, (*places, mask) = _LOGIC[type(op)], builder.slots(op.operands)
    return builder.assign(op.res, lambda s: _and(function(*(s[at] for at in places)), s[mask]))


@LANES.register(ave.PregCastOp)
def _mask_cast(op: ave.PregCastOp, builder: Builder) -> Step:
    mode, source = op.preg_cast_mode.data.partition("_")[0], builder.slot(op.src)
    ratio = 4 if mode.endswith("4") else 2
    close, apart = slice(REGISTER_BYTES // ratio), slice(None, None, ratio)
    to, taken = (close, apart) if mode.startswith("PK") else (apart, close)

    def respace(bits: Array) -> Array:
        result = np.zeros_like(bits)
        result[to] = bits[taken]
        return result

    def cast(slots: Slots) -> Mask:
        mask: Mask = slots[source]
        return Mask(respace(mask.bits), None if mask.undefined is None else respace(mask.undefined))

    return builder.assign(op.res, cast)
