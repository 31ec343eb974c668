"""The ways to pack a nest into registers, and the choice among them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import gcd

from hfusion_xdsl import target
from hfusion_xdsl.rules.elements import I8, UnsupportedError
from hfusion_xdsl.rules.index import ONE, ZERO, Index, axis

from ..nests.bounds import upper_bound
from ..nests.nest import Nest, Store
from ..nests.normalize import distribute, normalize
from .code import Buffer, Program
from .lanes import Packing
from .legalize import lane_width, legalize
from .memory import buffer_of
from .select import Group, Selector
from .support import log2

_MAX_SHUFFLED_SLOTS = 16


def programs(nest: Nest) -> list[tuple[Program, bool]]:
    """Vector programs that run a flat nest, each with whether it uses just one lane."""
    found: list[tuple[Program, bool]] = []
    for part in distribute(nest, lambda store: [_direction(store)]):
        found += _or_halves(legalize(normalize(part)))
    return found


def _direction(store: Store) -> tuple[frozenset[int], int | None]:
    strides = {k: abs(store.address.stride(k).offset) for k in store.address.axes}
    return store.address.axes, min(strides, key=strides.__getitem__, default=None)


def _or_halves(nest: Nest) -> list[tuple[Program, bool]]:
    """Stores that do not fit in one loop get several."""
    try:
        return [(_cheapest(nest), False)]
    except UnsupportedError:
        groups = {store: group.address for group in _groups(nest) for store in group.slots.values()}
        parts = distribute(nest, lambda store: [(store.root, groups[store])])
        if len(parts) > 1:
            return [found for part in parts for found in _or_halves(part)]
    singles = distribute(nest, lambda store: [store])
    return [(_build(part, Packing(4, (), 1), True), True) for part in singles]


def _groups(nest: Nest) -> list[Group]:
    """Stores to one buffer that fall within one step of the innermost loop."""
    groups: list[Group] = []
    latest: dict[tuple[Buffer, Index], Group] = {}
    for store in sorted(nest.stores, key=lambda store: store.address.offset):
        address, buffer = store.address, buffer_of(store.target)
        step = address.stride(max(address.axes, default=0)).offset
        group = latest.get(family := (buffer, address - address.offset))
        if group is None or address.offset - group.address.offset >= step:
            groups.append(group := Group(buffer, address, {}))
        group.slots[address.offset - group.address.offset] = store
        latest[family] = group
    return groups


def _is_reduction(nest: Nest) -> bool:
    return any(map(nest.reduces, nest.stores))


def _build(nest: Nest, packing: Packing, by_shuffles: bool) -> Program:
    selector = Selector(nest, packing)
    if _is_reduction(nest):
        if len({store.address.axes for store in nest.stores}) > 1:
            raise UnsupportedError("its stores accumulate over different loops")
        program = selector.reducing()
    elif packing.digits:
        program = selector.moving(_groups(nest), by_shuffles)
    else:
        program = selector.moving(
            [Group(buffer_of(s.target), s.address, {0: s}) for s in nest.stores], True
        )
    program.schedule()
    return program


def _cheapest(nest: Nest) -> Program:
    narrowest = lane_width(nest)
    if not nest.extents:
        return _build(nest, Packing(max(narrowest, 2), (), 1), True)
    best: Program | None = None
    reason = UnsupportedError("no loop walks its stores in order")
    for width in sorted({narrowest, max(narrowest, 2)}):
        for variant in _unrollings(nest, width):
            for packing, by_shuffles in _packings(variant, width):
                if best and not by_shuffles:
                    continue
                try:
                    found = [_build(variant, packing, by_shuffles)]
                    found += [
                        _build(variant, p, by_shuffles)
                        for p in _phasings(variant, packing, found[0])
                    ]
                except UnsupportedError as error:
                    reason = error
                    continue
                best = min([best, *found] if best else found, key=lambda program: program.score)
                if _is_ideal(variant, packing, found[0]):
                    return best
    if best is None:
        raise reason
    return best


def _is_ideal(nest: Nest, packing: Packing, program: Program) -> bool:
    """Whether the registers are full and plainly loaded, so that no other packing can do better."""
    number, step = packing.digits[0]
    full = packing.rows * step * packing.width == target.REGISTER_BYTES
    long = (upper_bound(nest.extents[number]) or packing.rows) >= packing.rows
    plain = not any(
        i.name in ("vgather", "reduction", "vintlv") or i.is_unaligned for i in program.instructions
    )
    return (
        full
        and long
        and (plain or (step == 1 and len(nest.extents) == 1))
        and not _is_reduction(nest)
    )


def _unrollings(nest: Nest, width: int) -> Iterator[Nest]:
    """The nest, and with a short loop unrolled. If that is the innermost, rounds of `vintlv` build
    its rows; if it walks what is read, its iterations share their rounds of `vdintlv`."""
    last = len(nest.extents) - 1
    if not last or _is_reduction(nest):
        yield nest
        return
    for number, extent in enumerate(n.constant for n in nest.extents[:-1]):
        channels = any(
            read.index[0].stride(number) is ONE and read.index[0].stride(last).constant == extent
            for read in nest.reads
        )
        if channels and extent in (2, 4):
            yield _unroll(nest, number, extent)
        elif width == 2 and extent and extent % 2 == 0 and _crosses_bytes(nest, number):
            yield _unroll(nest, number, 2)
    yield nest
    extent, factor = nest.extents[last].constant, 2
    if extent is not None and extent * width < target.REGISTER_BYTES:
        while extent % factor == 0 and factor * len(nest.stores) <= _MAX_SHUFFLED_SLOTS:
            yield _unroll(nest, last, factor)
            factor *= 2


def _crosses_bytes(nest: Nest, number: int) -> bool:
    """Whether an outer loop walks bytes that are read, which could then be gathered in pairs."""
    return any(read.kind is I8 and read.index[0].stride(number) is ONE for read in nest.reads)


def _unroll(nest: Nest, number: int, factor: int) -> Nest:
    trips = nest.extents[number] // factor
    whole, start = ([], ZERO) if trips is ONE else ([trips], axis(number) * factor)
    copies = [nest.subdivide(number, whole, start + k) for k in range(factor)]
    return replace(copies[0], stores=tuple(store for copy in copies for store in copy.stores))


def _packings(nest: Nest, width: int) -> Iterator[tuple[Packing, bool]]:
    """Lanes follow the stores through memory. A reduction's may also follow what it reads."""
    count, kept = target.REGISTER_BYTES // width, sorted(nest.stores[0].address.axes)
    for number in range(len(nest.extents)):
        if number not in kept:
            yield Packing(width, ((number, 1),), count), True
    groups = _groups(nest)
    for by_shuffles in (True, False):
        units = [len(group.slots) if by_shuffles else 1 for group in groups]
        slots = {(0,) if by_shuffles else tuple(group.slots) for group in groups}
        dense = all(log2(n) is not None and max(g.slots) == n - 1 for g, n in zip(groups, units))
        if len(slots) > 1 or (by_shuffles and not dense) or (not by_shuffles and slots == {(0,)}):
            continue
        if _is_reduction(nest) and (not by_shuffles or max(units) > 1):
            continue
        digits: list[tuple[int, int]] = []
        span = 1
        for number in reversed(kept):
            step = _common_step(groups, units, number)
            if step is None or step < span or step > (count // 2 if digits else count):
                break
            if not digits and step > 1 and max(units) > 1:
                break
            digits.insert(0, (number, step))
            for rows in _rows(count, step, groups, units):
                yield Packing(width, tuple(digits), rows, next(iter(slots))), by_shuffles
            span = step * (upper_bound(nest.extents[number]) or count)


def _common_step(groups: Sequence[Group], units: Sequence[int], number: int) -> int | None:
    steps = {
        (group.address.stride(number).constant or 0) / unit for group, unit in zip(groups, units)
    }
    step = steps.pop()
    return int(step) if not steps and step == int(step) else None


def _rows(count: int, step: int, groups: Sequence[Group], units: Sequence[int]) -> list[int]:
    """As many rows as fit, and as many as keep each store aligned."""
    most = count // step
    lengths = (step * unit * group.buffer.kind.bytes for group, unit in zip(groups, units))
    period = target.BLOCK_BYTES // gcd(target.BLOCK_BYTES, *lengths)
    return [rows for rows in dict.fromkeys((most - most % period, most)) if rows]


def _phasings(nest: Nest, packing: Packing, program: Program) -> Iterator[Packing]:
    """Take in phases each loop that moves a gather by part of a block, and so its indices too."""
    indices = [i.inputs[0] for i in program.instructions if i.name == "vgather"]
    for number in sorted({program.origins[k] for index in indices for k in index.axes}):
        step = packing.rows if packing.digits[0][0] == number else 1
        moves = (
            read.index[0].stride(number).offset * step * read.kind.bytes for read in nest.reads
        )
        phases = target.BLOCK_BYTES // gcd(target.BLOCK_BYTES, *moves)
        extent = nest.extents[number].constant
        if phases > 1 and extent and extent > step * phases:
            yield replace(packing, phased=(number, phases))
