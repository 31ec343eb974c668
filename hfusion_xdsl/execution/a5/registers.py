"""Vector registers and masks as slots hold them. None of their arrays is ever written to."""

from collections.abc import Callable, Sequence
from functools import cache
from types import NoneType
from typing import Any, NamedTuple, TypeAlias, TypeVar, cast

import numpy as np
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.ave.attributes import FuncDist
from hfusion_xdsl.execution.a5.machine import machine_of
from hfusion_xdsl.execution.engine.closures import Builder, Slots
from hfusion_xdsl.execution.engine.dtypes import BOOL, UNSIGNED, Array, DType, dtype_of
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.memory import UNDEFINED_WORD
from hfusion_xdsl.execution.engine.values import Tensor

Codes: TypeAlias = Array | None
"""For each byte, lane or bit, 0 or the code of why it is undefined. `None` if all are defined."""

_NOTED_WIDTHS = {FuncDist.PB8: 1, FuncDist.PB16: 2, FuncDist.PB32: 4}
"""The bytes in a lane of a mask, where the vendor's layout analysis has noted them."""


@cache
def zeros(size: int) -> Array:
    """The bytes of a register of zeros, and the codes of one that is all defined."""
    return np.zeros(size, np.uint8)


def register_bytes(builder: Builder) -> int:
    return machine_of(builder).target.register_bytes


class Register(NamedTuple):
    """The bytes of a register, whatever the type of the value."""

    data: Array
    undefined: Codes = None

    def codes(self) -> Array:
        return zeros(len(self.data)) if self.undefined is None else self.undefined

    def lane_codes(self, width: int) -> Codes:
        """A lane is undefined if any of its bytes is."""
        codes = self.undefined
        while codes is not None and width > 1:
            codes, width = np.maximum(codes[::2], codes[1::2]), width // 2
        return codes


def register(data: Array, codes: Codes) -> Register:
    """A register from lanes of any type, and from codes for each lane or for each byte."""
    if codes is None or not np.count_nonzero(codes):
        return Register(data.view(np.uint8))
    return Register(data.view(np.uint8), each_byte(codes, data.nbytes // len(codes)))


def each_byte(lanes: Array, width: int) -> Array:
    """Codes or booleans, each `width` times over. A product is quicker than `np.repeat`."""
    ones = UNSIGNED[width].type(UNDEFINED_WORD[width])
    return lanes if width == 1 else (lanes.astype(ones.dtype) * ones).view(lanes.dtype)


def rearrange(function: Callable[..., Array], *registers: Register) -> Register:
    """Apply a function that only moves bytes, or puts in zeros, to the data and to the codes."""
    data = function(*[each.data for each in registers])
    for each in registers:
        if each.undefined is not None:
            return register(data, function(*[each.codes() for each in registers]))
    return Register(data)


def either(*codes: Codes) -> Codes:
    """Undefined wherever one of them is."""
    found = None
    for each in codes:
        if each is not None:
            found = each if found is None else np.maximum(found, each)
    return found


class LaneMask(NamedTuple):
    """A mask as lanes of one width see it."""

    active: Array
    undefined: Codes
    prefix: int | None
    """How many lanes are active, if those are the first ones."""
    full: bool


class Mask:
    """A bit for each byte of a register, whatever the type of the value. A lane reads its first."""

    __slots__ = ("_lanes", "bits", "undefined")

    def __init__(self, bits: Array, undefined: Codes = None):
        self.bits = bits
        self.undefined = undefined if undefined is not None and undefined.any() else None
        self._lanes: dict[int, LaneMask] = {}

    @staticmethod
    def of_lanes(active: Array, width: int, undefined: Codes = None) -> "Mask":
        """The mask in which the first bit of each lane is as given, and the others are 0."""
        bits, codes = np.zeros(len(active) * width, BOOL), None
        bits[::width] = active
        if undefined is not None:
            codes = np.zeros(len(bits), np.uint8)
            codes[::width] = undefined
        return Mask(bits, codes)

    def lanes(self, width: int) -> LaneMask:
        if (lanes := self._lanes.get(width)) is None:
            active, codes = self.bits[::width], None
            if self.undefined is not None and self.undefined[::width].any():
                codes = self.undefined[::width]
            count = int(np.count_nonzero(active))
            prefix = count if np.count_nonzero(active[:count]) == count else None
            lanes = LaneMask(active, codes, prefix, count == len(active) and codes is None)
            self._lanes[width] = lanes
        return lanes


VectorT = TypeVar("VectorT", Register, Mask)


def joined(rows: Sequence[VectorT]) -> VectorT:
    """Registers, or masks, end to end."""
    if len(rows) == 1:
        return rows[0]
    contents = [each.bits if isinstance(each, Mask) else each.data for each in rows]
    codes = [each.undefined for each in rows]
    if all(each is None for each in codes):
        return type(rows[0])(np.concatenate(contents))
    filled = [zeros(len(row)) if each is None else each for each, row in zip(codes, contents)]
    return type(rows[0])(np.concatenate(contents), np.concatenate(filled))


@cache
def first_lanes(count: int, lanes: int, width: int) -> Mask:
    return Mask.of_lanes(np.arange(lanes) < count, width)


def lane_dtype(value: SSAValue, builder: Builder) -> DType:
    """The type of the lanes of a value, which must fill a register unless it is laid out."""
    dtype = dtype_of(value.type)
    if dtype == BOOL or dtype.itemsize > 4:
        raise Fault(f"a register has lanes of 8, 16 or 32 bits, so {value.type} cannot be run")
    lanes = value.type.element_count() if isa(value.type, VectorType) else 0
    is_full = lanes * dtype.itemsize == register_bytes(builder)
    if not is_full and not (lanes and machine_of(builder).is_laid_out(value.owner)):
        raise Fault(
            f"{value.type} does not fill a register of {register_bytes(builder)} bytes, so its "
            "lanes have no fixed places; only full registers can be run"
        )
    return dtype


def noted_width(op: Operation | Block) -> int | None:
    note = op.attributes.get("functionType") if isinstance(op, Operation) else None
    return _NOTED_WIDTHS.get(note.data) if isinstance(note, ave.FuncDistAttr) else None


def mask_width(value: SSAValue, builder: Builder) -> int:
    """The bytes in a lane of the mask that an op makes."""
    if noted := noted_width(value.owner):
        return noted
    widths = {register_bytes(builder) // width: width for width in (4, 2, 1)}
    if not isa(value.type, VectorType) or value.type.element_count() not in widths:
        counts = "{}, {} or {}".format(*widths)
        raise Fault(f"a mask has {counts} lanes, so {value.type} cannot be run")
    return widths[value.type.element_count()]


def splat(
    op: Operation, scalar: SSAValue, dtype: DType, builder: Builder
) -> Callable[[Slots], Register]:
    """A reader of a scalar operand, as a register with it in every lane.

    A batch has a tuple in the slot, and gets a row for each of its scalars.
    """
    place, ub = builder.slot(scalar), machine_of(builder).ub
    blank = zeros(register_bytes(builder))
    lanes = len(blank) // dtype.itemsize
    last = [object()]
    made = [Register(blank)]

    def fill(value: Any) -> Register:
        if value is None:
            return Register(blank, blank + ub.code(op, "an undefined scalar operand of {}"))
        rows = cast(tuple[Any, ...], value if isinstance(value, tuple) else (value,))
        if NoneType in map(type, rows):
            return joined([fill(each) for each in rows])
        lane = np.array(rows).astype(dtype)  # Of a wider integer, the low bits count.
        return Register(lane.repeat(lanes).view(np.uint8))

    def read(slots: Slots) -> Register:
        if (value := slots[place]) is not last[0]:
            last[0], made[0] = value, fill(value)
        return made[0]

    return read


def as_tensor(content: Register | Mask, value: SSAValue, builder: Builder) -> Tensor:
    """The lanes of a register or mask, at the type of the value that holds it."""
    if isinstance(content, Mask):
        lanes = content.lanes(mask_width(value, builder))
        data, codes = lanes.active, lanes.undefined
    else:
        data = content.data.view(dtype_of(value.type))
        codes = content.lane_codes(data.itemsize)
    return Tensor(data, None if codes is None else codes != 0)
