"""Closures for forms that only the vendor's code has: conversion casts, and masks in UB."""

from collections.abc import Callable

import numpy as np
from xdsl.dialects.builtin import UnrealizedConversionCastOp, VectorType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.a5.entries import takes_pairs
from hfusion_xdsl.execution.a5.hazards import Access
from hfusion_xdsl.execution.a5.legality import moves_a_mask
from hfusion_xdsl.execution.a5.machine import machine_of
from hfusion_xdsl.execution.a5.pairs import PAIRS
from hfusion_xdsl.execution.a5.registers import Mask, noted_width, register_bytes
from hfusion_xdsl.execution.a5.ub import buffer_of, check_inside
from hfusion_xdsl.execution.engine.closures import Build, Builder, Slots, Step
from hfusion_xdsl.execution.engine.dtypes import BOOL
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import MemRef
from hfusion_xdsl.target import Target

_BLOCK = Target.block_bytes


def vendor_form(op: Operation) -> Build | None:
    """How to build an op that runs only in a function that the vendor has laid out."""
    if isinstance(op, UnrealizedConversionCastOp):
        return _conversion
    if moves_a_mask(op):
        return _load_mask if op.results else _store_mask
    return PAIRS.lookup(type(op)) if takes_pairs(op) else None


def _only_links_casts(scalar: SSAValue) -> bool:
    ops = (scalar.owner, *(use.operation for use in scalar.uses))
    return all(isinstance(op, UnrealizedConversionCastOp) for op in ops)


def _conversion(op: UnrealizedConversionCastOp, builder: Builder) -> Step:
    """The register stays as it is. A chain of casts may pass through a scalar type on its way."""
    values = (*op.inputs, *op.outputs)
    if (
        (len(op.inputs), len(op.outputs)) != (1, 1)
        or len({element_of(value.type) for value in values}) != 1
        or not all(isinstance(v.type, VectorType) or _only_links_casts(v) for v in values)
    ):
        raise Fault("only a conversion cast that gives a register another length can be run")
    source = builder.slot(op.inputs[0])
    return builder.assign(op.outputs[0], lambda slots: slots[source])


def _locator(
    op: ave.VLoadOp | ave.MaskedStoreOp, builder: Builder
) -> tuple[int, Callable[[Slots], slice]]:
    """The bytes in a lane of the mask, and a reader of the bytes of UB that hold its bits."""
    if (width := noted_width(op)) is None:
        raise Fault("a mask in memory needs a `functionType` that gives the width of its lanes")
    base, indices = builder.slot(op.base), builder.integers(op.indices)
    size = register_bytes(builder) // width // 8
    # A store of a mask with wide lanes always goes through an unaligned register.
    is_free = op.unaligned or (width > 1 and isinstance(op, ave.MaskedStoreOp))
    alignment = 8 if is_free else 8 * _BLOCK

    def locate(slots: Slots) -> slice:
        view: MemRef = slots[base]
        buffer = buffer_of(view)
        bit = view.offset - buffer.start + sum(map(int.__mul__, indices(slots), view.strides))
        if bit % alignment:
            raise Fault(f"misaligned mask: bit {bit} of its buffer is no multiple of {alignment}")
        start = buffer.start + bit // 8
        blocks = range(buffer.start, buffer.stop + -buffer.stop % _BLOCK)
        check_inside(range(start, start + size), blocks, "read" if op.results else "write")
        return slice(start, start + size)

    return width, locate


def _load_mask(op: ave.VLoadOp, builder: Builder) -> Step:
    """UB holds one bit for each lane, the first lane in the lowest bit."""
    machine, (width, locate) = machine_of(builder), _locator(op, builder)
    ub, log = machine.ub, machine.log

    def load(slots: Slots) -> Mask:
        place = locate(slots)
        log.loads.append(Access(place.start, place.stop, log.tick(), op))
        bits = np.unpackbits(ub.bytes[place], bitorder="little").view(BOOL).repeat(width)
        codes = np.full(len(bits), ub.code(op, "a bit between the lanes that {} loads"), np.uint8)
        codes[::width] = ub.codes[place].repeat(8)
        return Mask(bits, codes)

    return builder.assign(op.res, load)


def _store_mask(op: ave.MaskedStoreOp, builder: Builder) -> Step:
    """It stores every lane, whatever its own mask says."""
    machine, (width, locate) = machine_of(builder), _locator(op, builder)
    ub, log, value = machine.ub, machine.log, builder.slot(op.value)

    def store(slots: Slots) -> None:
        place, lanes = locate(slots), slots[value].lanes(width)
        ub.bytes[place] = np.packbits(lanes.active, bitorder="little")
        ub.codes[place] = 0 if lanes.undefined is None else lanes.undefined.reshape(-1, 8).max(1)
        log.stores.append(Access(place.start, place.stop, log.tick(), op))

    return store
