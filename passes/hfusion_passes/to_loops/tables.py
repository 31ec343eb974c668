"""A load at scattered offsets, as a gather from the part of memory that it can reach.

The back end brings that part into UB, or fetches single elements if it is too large for that.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from xdsl.dialects import memref

from hfusion_xdsl.algebra.atoms import may_fault
from hfusion_xdsl.algebra.elements import (
    I1,
    I32,
    I64,
    Apply,
    Element,
    Scalar,
    apply,
    compare,
    constant,
    index_of,
    known,
    lookup,
    position,
    resize,
    select,
    where,
)
from hfusion_xdsl.algebra.index import (
    ONE,
    ZERO,
    Index,
    axes,
    interval_of,
    maximum,
    minimum,
    product,
)
from hfusion_xdsl.rules.registry import Definition

from ..nests.bounds import upper_bound
from ..nests.emit import Emitter
from ..nests.nest import Nest, Store
from ..nests.views import View, is_pointer
from .fusion import Tensors

_FAR = 2**30
"""Offsets are clamped to this magnitude, so that their differences fit in 32 bits."""

_ACCESSES_PER_LANE = 3
"""The scalar unit loads an offset, loads the element, and stores it."""

_SKIPPED = -(2**31)
"""In place of the offset of a masked-off lane."""

_MIN_LANES = 32
"""Fewer are loaded one by one."""

Stage = Callable[[Element], Element]
"""Computes a value of each lane into a buffer, and gives the read of that."""


def table_of(memory: View, offsets: Definition, mask: Element, tensors: Tensors) -> Table | None:
    """`None` if the lanes are too few or too many, or if elements that none of them asks for may
    not be read: another program may be writing those."""
    root, count = memory.root, upper_bound(product(offsets.shape))
    if not isinstance(root.owner, memref.AllocOp) and tensors.order.is_written(root):
        return None
    is_dense = memory.strides == (ONE,) if len(memory.sizes) == 1 else memory.is_dense
    if not is_dense or (count is not None and count < _MIN_LANES):
        return None
    if tensors.in_triton:  # A view may stand for a pointer, and a buffer must fit in UB.
        is_large = tensors.is_large(Definition(offsets.shape, constant(0, I32)))
        if is_large or not (is_pointer(root) or memory.value is root):
            return None
    flat = View(root, memory.offset, (product(memory.sizes),), (ONE,))
    flag = mask if mask.kind is I1 else compare("ne", mask, 0)
    return Table(tensors, flat, offsets.shape, offsets.element, flag)


@dataclass(frozen=True)
class Table:
    """Each lane whose mask holds reads the element of `memory` at its offset."""

    tensors: Tensors
    memory: View
    shape: tuple[Index, ...]
    offsets: Element
    mask: Element

    def gathered(self, other: Element, stage: Stage) -> Element:
        """Each lane's value, from memory of known size."""
        (size,), offsets = self.memory.sizes, _widened(self.offsets)
        wanted = stage(select(self.mask, offsets, -1))
        reach = minimum(size, max(interval_of(offsets, self.shape).high, 0) + 1)
        found = self.memory.read([lookup(wanted, reach)])
        return where(size > 0, select(compare("sge", wanted, 0), found, other), other)

    def gather_between_ends(self, into: View, stage: Stage) -> list[Index]:
        """Fill the active lanes from what lies between their least and their greatest offset, since
        no more is known to be there behind a pointer. Gives the margins under which that is done:
        none if the offsets are proved to be close."""
        tensors, (base, offsets) = self.tensors, _without_base(self.offsets)
        low, high = interval_of(offsets, self.shape)
        if not (is_near := low > -_FAR and high < _FAR):
            offsets = apply("arith.minsi", apply("arith.maxsi", offsets, -_FAR), _FAR)
        wanted = stage(select(self.mask, resize(offsets, I32), _SKIPPED))
        is_active = self.mask if known(self.mask) else compare("ne", wanted, _SKIPPED)
        emitter = tensors.emitter()
        first, last = self._ends(select(is_active, wanted, _FAR), wanted, emitter)
        count, most = index_of(last) - index_of(first) + 1, self._capacity()
        margins = [] if is_near else [index_of(first) + _FAR - 1, _FAR - 1 - index_of(last)]
        if high - low >= most or not is_near:
            margins.append(most - count)
        length = minimum(maximum(count, 1), min(most, high - low + 1))
        part = View(
            self.memory.root, self.memory.offset + base + index_of(first), (length,), (ONE,)
        )
        found = part.read([lookup(wanted - first, length)])
        value = select(is_active, found, into.read(axes(len(self.shape))))
        with emitter.guard([*margins, count - 1]):
            for piece in tensors.pieces(Definition(self.shape, value), into):
                emitter.nest(piece)
        return margins

    def _capacity(self) -> int:
        """The most elements that are worth a transfer, against scalar accesses for each lane."""
        target, lanes = self.tensors.target, interval_of(product(self.shape)).high
        cycles = lanes * _ACCESSES_PER_LANE * target.scalar_access_cycles
        room = self.tensors.tuning.large_share * target.ub_bytes
        return max(int(min(cycles * target.dma_bytes_per_cycle, room)) // self.memory.kind.bytes, 1)

    def _ends(self, least: Element, greatest: Element, emitter: Emitter) -> list[Element]:
        """The minimum of one value over all lanes, and the maximum of another."""
        folds = (("arith.minsi", least, _FAR), ("arith.maxsi", greatest, _SKIPPED))
        starts, steps = list[Store](), list[Store]()
        for name, value, start in folds:
            cell = self.tensors.allocate(Definition((ONE,), value), emitter).read([ZERO])
            starts.append(Store(cell, constant(start, I32)))
            steps.append(Store(cell, apply(name, cell, value)))
        emitter.nest(Nest((), tuple(starts)))
        emitter.nest(Nest(self.shape, tuple(steps)))
        return [Scalar(I32, emitter.value(step.target)) for step in steps]


def _widened(offsets: Element) -> Element:
    return offsets if offsets.kind.bits >= 32 else resize(offsets, I32)


def _without_base(offsets: Element) -> tuple[Index, Element]:
    """What all lanes add to their offsets, and the rest, at the width that it was computed in."""
    base = ZERO
    while isinstance(offsets, Apply) and offsets.kind is I64:
        shared, rest = sorted(
            [offsets.operands[0], offsets.operands[-1]], key=lambda x: bool(x.axes)
        )
        if offsets.name == "arith.addi" and not shared.axes and not may_fault(shared):
            base, offsets = base + index_of(shared), rest
        elif offsets.name == "arith.index_cast" and not may_fault(fixed := index_of(rest).fixed):
            return base + fixed, resize(position(index_of(rest) - fixed), I64)
        else:
            return base, _widened(rest) if offsets.name == "arith.extsi" else offsets
    return base, _widened(offsets)
