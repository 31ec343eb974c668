"""Closures for vector loads, stores, gathers and `membar`."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from xdsl.ir import Block, Operation

from hfusion_xdsl import target
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.ave import LoadDist, PgePattern, StoreDist
from hfusion_xdsl.execution.a5 import hazards
from hfusion_xdsl.execution.a5.cost import is_unaligned
from hfusion_xdsl.execution.a5.machine import Machine, machine_of
from hfusion_xdsl.execution.a5.registers import (
    DEFINED,
    Lanes,
    Mask,
    Register,
    lane_dtype,
    mask_width,
    register,
)
from hfusion_xdsl.execution.a5.ub import buffer_of, check_inside, extent, show
from hfusion_xdsl.execution.common import memrefs
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step, Table
from hfusion_xdsl.execution.engine.dtypes import UNSIGNED, Array
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.execution.engine.values import defined
from hfusion_xdsl.target import BLOCK_BYTES, REGISTER_BYTES

ACCESS = Table()

_BYTES = np.arange(REGISTER_BYTES)
_UNORDERED = "bytes that {} reads while a store of the same call may change them: a missing membar"
_SCALAR_BARRIERS = (5, 9)

Locate: TypeAlias = Callable[[Slots], tuple[int, range]]


def _locator(op: ave.AccessOperation, builder: Builder, alignment: int) -> Locate:
    """A reader of the byte at which an access starts, and of the bytes that are its to touch."""
    base, indices = builder.slot(op.base), builder.slots(op.indices)
    last: MemRef | None = None
    own = range(0)

    def locate(slots: Slots) -> tuple[int, range]:
        nonlocal last, own
        view: MemRef = slots[base]
        if view is not last:
            last, own = view, buffer_of(view)
            if not isinstance(op, ave.VGatherOp):
                span = extent(view)
                own = range(max(own.start, span.start), min(own.stop, span.stop))
        at = view.offset
        for index, stride in zip(indices, view.strides):
            at += defined(slots[index]) * stride
        if (start := at * view.dtype.itemsize) % alignment:
            raise Fault(
                f"misaligned access: it starts at byte {start} of UB, "
                f"which is not a multiple of {alignment}"
            )
        return start, own

    return locate


def _check_in_ub(start: int, end: int) -> None:
    if start < 0 or end > target.UB_BYTES:
        raise Fault(
            f"read out of bounds: it touches {show(range(start, end))}, "
            f"but UB has {target.UB_BYTES} bytes"
        )


def _mode(op: ave.VLoadOp | ave.MaskedStoreOp, width: int) -> str:
    """A distribution without its suffix, which must fit the data."""
    pattern: LoadDist | StoreDist = op.pattern.data
    mode, _, suffix = pattern.partition("_B")
    if suffix and int(suffix) != 8 * width * {"PK": 2, "PK4": 4}.get(mode, 1):
        raise Fault(f"<{pattern}> does not fit elements of {8 * width} bits")
    if op.unaligned and mode not in ("NORM", "BRC", "ONEPT", "DINTLV"):
        raise Fault(f"the vendor miscompiles <{pattern}> with the unaligned mark")
    return mode if suffix or mode in ("NORM", "BLK") else f"bare {mode}"


def _load_layout(op: ave.VLoadOp, width: int) -> tuple[int, list[Array]]:
    """A load's footprint in bytes, and for each result the element of each lane, or -1 for zero."""
    mode, lane = _mode(op, width), np.arange(REGISTER_BYTES // width)
    per_block = BLOCK_BYTES // width
    layouts: dict[str, tuple[int, list[Array]]] = {
        "NORM": (REGISTER_BYTES, [lane]),
        "BRC": (width, [lane * 0]),
        "US": (REGISTER_BYTES // 2, [lane // 2]),
        "DS": (REGISTER_BYTES * 2, [lane * 2]),
        "UNPK": (REGISTER_BYTES // 2, [np.where(lane % 2, -1, lane // 2)]),
        "UNPK4": (REGISTER_BYTES // 4, [np.where(lane % 4, -1, lane // 4)]),
        "BLK": (BLOCK_BYTES, [lane % per_block]),
        "E2B": (REGISTER_BYTES // per_block, [lane // per_block]),
    }
    if width == 4:
        layouts["DINTLV"] = REGISTER_BYTES * 2, [lane * 2, lane * 2 + 1]
    if mode not in layouts or len(layouts[mode][1]) != len(op.results):
        raise Fault(f"the vendor does not lower this <{op.pattern.data}> load, so it cannot be run")
    return layouts[mode]


@ACCESS.register(ave.VLoadOp)
def _load(op: ave.VLoadOp, builder: Builder) -> Step:
    machine, outs = machine_of(builder), builder.slots(op.results)
    ub, log, width = machine.ub, machine.log, lane_dtype(op.res).itemsize
    size, layouts = _load_layout(op, width)
    locate = _locator(op, builder, width if is_unaligned(op) else min(size, BLOCK_BYTES))
    plain, lanes = op.pattern.data is LoadDist.NORM, UNSIGNED[width]
    zero = np.zeros(1, lanes)

    def spread(content: Array, layout: Array) -> Array:
        return np.concatenate((content.view(lanes), zero))[layout].view(np.uint8)

    def step(slots: Slots) -> None:
        start, own = locate(slots)
        low, high = start, end = start, start + size
        _check_in_ub(start, end)
        data, codes = ub.bytes[start:end].copy(), ub.codes[start:end].copy()
        if start < own.start or end > own.stop:
            low, high = min(max(start, own.start), end), max(min(end, own.stop), start)
            code = ub.code(op, "bytes that {} reads outside its memref")
            codes[: low - start] = codes[high - start :] = code
        log.count = at = log.count + 1
        if low < high:
            log.loads.append((low, high, at, op, None))
        if at in log.unordered:
            codes[log.unordered[at] - start] = ub.code(op, _UNORDERED)
        known = not np.count_nonzero(codes)
        if plain:
            slots[outs[0]] = Register(data, None if known else codes)
            return
        for out, layout in zip(outs, layouts):
            slots[out] = register(spread(data, layout), None if known else spread(codes, layout))

    return step


def _known_lanes(machine: Machine, mask: Mask, width: int) -> Lanes:
    lanes = mask.lanes(width)
    if lanes.undefined is not None:
        raise Fault(
            f"lane {np.flatnonzero(lanes.undefined)[0]} of the mask is undefined: "
            f"{machine.ub.explain(lanes.undefined)}"
        )
    return lanes


@ACCESS.register(ave.VGatherOp)
def _gather(op: ave.VGatherOp, builder: Builder) -> Step:
    machine, size = machine_of(builder), lane_dtype(op.res).itemsize
    ub, log, tally, width = machine.ub, machine.log, machine.tally(op.parent), max(size, 2)
    locate, within = _locator(op, builder, size), np.arange(size)
    index, mask, out = builder.slots((op.index_vec, op.mask, op.res))
    lane_dtype(op.index_vec)
    last: tuple[object, object, int] = None, None, 0
    offsets = places = _BYTES
    cycles = first = end = 0

    def decode(indices: Register, enabled: Mask, start: int) -> None:
        """Work out what stays the same while the indices and the mask do."""
        nonlocal last, offsets, places, cycles, first, end
        active = np.flatnonzero(_known_lanes(machine, enabled, width).active)
        if (codes := indices.lane_codes(width)) is not None and codes[active].any():
            raise Fault(
                f"the index of active lane {active[codes[active] != 0][0]} is undefined: "
                f"{ub.explain(codes[active])}"
            )
        starts = indices.data.view(UNSIGNED[width])[active].astype(np.int64) * size
        offsets = (starts[:, None] + within).ravel()
        places = (active[:, None] * width + within).ravel()
        first, end = (int(starts.min()), int(starts.max()) + size) if len(active) else (0, 0)
        last = indices, enabled, start % target.BANK_WORD_BYTES
        cycles = target.gather_cycles((starts + start).tolist())

    def step(slots: Slots) -> None:
        start, own = locate(slots)
        if start % BLOCK_BYTES:
            machine.warn(f"the base of a gather, byte {start} of UB, is not on a block", op)
        indices, enabled = slots[index], slots[mask]
        if (
            last[0] is not indices
            or last[1] is not enabled
            or last[2] != start % target.BANK_WORD_BYTES
        ):
            decode(indices, enabled, start)
        tally.gather_cycles += cycles
        log.count = at = log.count + 1
        data, codes = DEFINED.copy(), DEFINED.copy()
        if end:
            low, high = start + first, start + end
            _check_in_ub(low, high)
            read = addresses = offsets + start
            data[places], codes[places] = ub.bytes[addresses], ub.codes[addresses]
            if low < own.start or high > own.stop:
                outside = (addresses < own.start) | (addresses >= own.stop)
                codes[places[outside]] = ub.code(op, "bytes that {} reads outside its buffer")
                low, high, read = max(low, own.start), min(high, own.stop), addresses[~outside]
            if len(read):
                log.loads.append((low, high, at, op, read))
            if at in log.unordered:
                codes[places[np.isin(addresses, log.unordered[at])]] = ub.code(op, _UNORDERED)
        slots[out] = register(data, codes)

    return step


Write: TypeAlias = Callable[[Register, int, range, slice | Array, int | Array], None]


def _writer(op: Operation, machine: Machine) -> Write:
    """Stores the bytes `taken` of a register from `start` on: so many, or at these offsets."""
    ub, log = machine.ub, machine.log

    def write(value: Register, start: int, own: range, taken: slice | Array, to: int | Array):
        if isinstance(to, int):
            low, high, scattered = start, start + to, None
        elif len(to):
            scattered = to + start
            low, high = int(scattered.min()), int(scattered.max()) + 1
        else:
            return
        if low == high:
            return
        if low < own.start or high > own.stop:
            check_inside(range(low, high), own, "write")
        place = slice(low, high) if scattered is None else scattered
        ub.bytes[place] = value.data[taken]
        ub.codes[place] = 0 if value.undefined is None else value.undefined[taken]
        log.count += 1
        log.stores.append((low, high, log.count, op, scattered))

    return write


def _unaligned_count(op: ave.MaskedStoreOp, builder: Builder) -> int:
    """The slot with the length of an unaligned store, which the vendor reads off its mask's op."""
    maker = op.mask.owner
    if isinstance(maker, ave.PltOp) and not isinstance(maker.count.owner, Block):
        return builder.slot(maker.count)
    if isinstance(maker, ave.PgeOp):
        pattern = maker.pattern.data
        if pattern.startswith("VL"):
            return builder.literal(int(pattern.removeprefix("VL")))
        if pattern in (PgePattern.ALL, PgePattern.ALLF):
            lanes = REGISTER_BYTES // mask_width(op.mask)
            return builder.literal(lanes if pattern is PgePattern.ALL else 0)
    raise Fault(
        "an unaligned store has a length but no mask, so its mask must come straight from "
        "a pge <ALL> or <VLk>, or from a plt of an op's result"
    )


@ACCESS.register(ave.MaskedStoreOp)
def _store(op: ave.MaskedStoreOp, builder: Builder) -> Step:
    machine, size = machine_of(builder), lane_dtype(op.value).itemsize
    mode, write = _mode(op, size), _writer(op, machine)
    if mode not in ("NORM", "ONEPT", "PK", "PK4"):
        raise Fault(f"the vendor does not lower <{op.pattern.data}> rightly, so it cannot be run")
    value, mask = builder.slots((op.value, op.mask))

    if mode == "ONEPT" or is_unaligned(op):
        locate = _locator(op, builder, size)
        length = builder.literal(1) if mode == "ONEPT" else _unaligned_count(op, builder)

        def counted(slots: Slots) -> None:
            if not 0 < (count := slots[length]) * size <= REGISTER_BYTES:
                raise Fault(
                    f"an unaligned store takes 1 to {REGISTER_BYTES // size} elements, "
                    f"but its mask says {count}"
                )
            write(slots[value], *locate(slots), slice(count * size), count * size)

        return counted

    locate = _locator(op, builder, BLOCK_BYTES)
    width = size * {"NORM": 1, "PK": 2, "PK4": 4}[mode]
    kept = _BYTES[_BYTES % width < size]

    def masked(slots: Slots) -> None:
        start, own = locate(slots)
        lanes = _known_lanes(machine, slots[mask], width)
        if lanes.prefix is None:
            to = np.flatnonzero(lanes.active.repeat(size))
            write(slots[value], start, own, kept[to], to)
        else:
            count = lanes.prefix * size
            write(slots[value], start, own, slice(count) if width == size else kept[:count], count)

    return masked


@ACCESS.register(ave.StoreWithStrideOp)
def _store_with_stride(op: ave.StoreWithStrideOp, builder: Builder) -> Step:
    machine, size = machine_of(builder), lane_dtype(op.value).itemsize
    locate, write = _locator(op, builder, BLOCK_BYTES), _writer(op, machine)
    value, mask, stride = builder.slots((op.value, op.mask, op.stride))
    if builder.template[stride] is None or len(memrefs.shape_of(op.base)) != 2:
        raise Fault("the vendor needs a constant stride and a memref of rank 2 here")
    pitch = builder.template[stride] * size
    if pitch <= 0 or pitch % BLOCK_BYTES:
        raise Fault(f"misaligned access: a stride of {pitch} bytes is not a number of whole blocks")
    offsets = _BYTES // BLOCK_BYTES * pitch + _BYTES % BLOCK_BYTES

    def step(slots: Slots) -> None:
        taken = np.flatnonzero(_known_lanes(machine, slots[mask], size).active.repeat(size))
        write(slots[value], *locate(slots), taken, offsets[taken])

    return step


@ACCESS.register(ave.MembarOp)
def _membar(op: ave.MembarOp, builder: Builder) -> Step:
    machine, kind = machine_of(builder), builder.template[builder.slot(op.kind)]
    log, tally = machine.log, machine.tally(op.parent)
    kinds = (hazards.ALL, hazards.STORE_LOAD, hazards.LOAD_STORE, hazards.STORE_STORE)
    if kind not in (*kinds, *_SCALAR_BARRIERS):
        raise Fault("the kind of a membar is a constant: 0, 1, 2, 3, 5 or 9")
    own = target.MEMBAR_STORE_LOAD_CYCLES if kind == hazards.STORE_LOAD else target.MEMBAR_CYCLES

    def step(_: Slots) -> None:
        log.count += 1
        log.barriers.append((log.count, kind))
        tally.barrier_cycles += own + target.TIMINGS["store"].latency

    return step
