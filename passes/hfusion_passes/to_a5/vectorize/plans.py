"""The ways to pack a nest into registers, and the choice among them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from math import gcd, prod
from typing import NamedTuple

from hfusion_xdsl.algebra.elements import I8
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, axis
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.hivm import BLOCK_BYTES
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.instructions import Instruction

from ...legal.legalize import lane_width, legalize
from ...legal.support import check_supported
from ...legal.values import NoInstruction, log2
from ...nests.bounds import Domain, upper_bound
from ...nests.nest import NeedsScalarUnit, Nest, Store
from ...nests.normalize import distribute, natural, normalize
from ..tuning import Tuning
from .addressing import STORES_APART, buffer_of, is_aligned
from .contraction import contracted
from .folding import Folder
from .graph import Buffer, Gather, Named, PlanFailed, Selected, is_unaligned
from .packing import Packing
from .program import Program
from .reshaping import cut_into_blocks, with_fuller_gathers
from .select import Group, Selector


class Plan(NamedTuple):
    program: Program
    why_one_lane: str = ""
    """If it uses one lane of each register: what keeps it from using more."""
    part: Nest | None = None
    """What it runs, if that is only some of the iterations."""


def plans(nest: Nest, target: Target, tuning: Tuning, is_repeated: bool) -> list[Plan]:
    """Vector programs that together run a flat nest.

    A gather saves instructions and costs cycles, which weigh little because DMA hides them. It does
    so only if the nest is repeated, and only for about as long as it takes to store the results.
    Where gathers outlast that, cycles count in full.

    Selection takes the largest match, whatever its timing. So an instruction that a user added is
    kept only if the nest does not take fewer modelled cycles without it.
    """
    best = _plans(nest, target, tuning)
    hidden = _storing_cycles(nest, target) if is_repeated else 0
    if any(_gathers(plan.program) for plan in best) and _cycles(best) > hidden:
        in_full = replace(tuning, cycle_weight=1, latency_weight=1)
        if _cycles(other := _plans(nest, target, in_full)) < _cycles(best):
            best, tuning = other, in_full
    for instruction in target.added:
        used = (node for plan in best for node in plan.program.instructions)
        if any(isinstance(node, Selected) and node.instruction is instruction for node in used):
            with suppress(NeedsScalarUnit):
                other = _plans(nest, fewer := _without(target, instruction), tuning)
                if _cycles(other) < _cycles(best):
                    best, target = other, fewer
    return best


@lru_cache(maxsize=64)
def _without(target: Target, instruction: Instruction) -> Target:
    """The target where an instruction is still there, but nothing selects it."""
    idle = Instruction(instruction.op, instruction.timing)
    entries = (idle if entry is instruction else entry for entry in target.instructions)
    return replace(target, instructions=tuple(entries))


def _cycles(found: Sequence[Plan]) -> float:
    return sum(plan.program.cycles() for plan in found)


def _storing_cycles(nest: Nest, target: Target) -> float:
    points = prod(map(Domain().upper, nest.extents))
    size = sum(store.target.kind.bytes for store in nest.stores)
    return points * size / target.dma_bytes_per_cycle


def _gathers(program: Program) -> bool:
    return any(isinstance(node, Gather) for node in program.instructions)


def _plans(nest: Nest, target: Target, tuning: Tuning) -> list[Plan]:
    check_supported(nest, target)
    parts = distribute(nest, lambda store: [_direction(store)])
    try:
        return [plan for part in parts for plan in _whole_or_cut(normalize(part), target, tuning)]
    except NoInstruction:
        raise NeedsScalarUnit("the target lacks an instruction that its indices need") from None


def _whole_or_cut(nest: Nest, target: Target, tuning: Tuning) -> list[Plan]:
    found = _whole_or_parts(legalize(nest, target), target, tuning)
    cut = cut_into_blocks(nest, tuning.max_shuffled_slots)
    other = cut and _cheapest(legalize(cut, target), target, tuning)
    if other and other[0].price < sum(plan.program.price for plan in found):
        return [Plan(other[0])]
    return found


def _direction(store: Store) -> tuple[frozenset[int], int | None]:
    """The loops that move a store, and the one that moves it least."""
    strides = {k: abs(store.address.stride(k).offset) for k in store.address.axes}
    return store.address.axes, min(strides, key=strides.__getitem__, default=None)


def _whole_or_parts(nest: Nest, target: Target, tuning: Tuning) -> list[Plan]:
    """One loop for all stores, or else one for each group, or else one lane for each store."""
    if found := _cheapest(nest, target, tuning):
        programs = [found[0]]
        if _gathers(found[0]):
            others = (_cheapest(form, target, tuning) for form in with_fuller_gathers(nest, target))
            programs += (other[0] for other in others if other)
        return _unrolled_fold(nest, *found) or [Plan(min(programs, key=lambda each: each.price))]
    groups = {store: group.address for group in _groups(nest) for store in group.slots.values()}
    parts = distribute(nest, lambda store: [(store.root, groups[store])])
    if len(parts) > 1:
        return [plan for part in parts for plan in _whole_or_parts(part, target, tuning)]
    try:
        singles, why = distribute(nest, lambda store: [store]), _why_one_lane(nest, target, tuning)
        return [Plan(_build(part, Packing(4, (), 1), target, tuning), why) for part in singles]
    except PlanFailed as reason:
        raise NeedsScalarUnit(str(reason)) from None


def _why_one_lane(nest: Nest, target: Target, tuning: Tuning) -> str:
    """Why the first packing of a nest fails, where all do."""
    width = max(lane_width(nest, target), 2)
    lanes = target.register_bytes // width
    try:
        for packing in _packings(nest, width, lanes) if nest.extents else [Packing(width, (), 1)]:
            _build(nest, packing, target, tuning)
    except PlanFailed as reason:
        return str(reason)
    return STORES_APART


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


def _build(nest: Nest, packing: Packing, target: Target, tuning: Tuning) -> Program:
    selector = Selector(nest, packing, target, tuning)
    if nest.fold:
        program = Folder(selector, nest.fold).program()
    elif packing.digits:
        program = selector.moving(_groups(nest))
    else:
        program = selector.moving(
            [Group(buffer_of(s.target), s.address, {0: s}) for s in nest.stores]
        )
    program.schedule()
    return program


def _attempt(nest: Nest, packing: Packing, target: Target, tuning: Tuning) -> Program | None:
    try:
        return _build(nest, packing, target, tuning)
    except PlanFailed:
        return None


def _cheapest(nest: Nest, target: Target, tuning: Tuning) -> tuple[Program, Packing] | None:
    narrowest = lane_width(nest, target)
    gathering = max(narrowest, 2)  # The index of a gather needs 16 bits.
    found: list[tuple[Program, Packing]] = []

    def attempt(variant: Nest, packing: Packing) -> Program | None:
        if program := _attempt(variant, packing, target, tuning):
            found.append((program, packing))
        return program

    def search() -> None:
        for width in sorted({narrowest, gathering}):
            for variant in _unrollings(nest, width, target, tuning):
                for packing in _packings(variant, width, target.register_bytes // width):
                    # Lanes that select their store compute every store's value: a last resort.
                    if (found and packing.selects) or not (program := attempt(variant, packing)):
                        continue
                    for phased in _phasings(variant, packing, program):
                        attempt(variant, phased)
                    if _is_ideal(variant, packing, program):
                        return

    if nest.extents:
        search()
    else:
        attempt(nest, Packing(gathering, (), 1))
    if not found:
        return None
    program, packing = min(found, key=lambda each: each[0].price) if found[1:] else found[0]
    return contracted(program).without_needless_barrier(), packing


def _unrolled_fold(nest: Nest, program: Program, packing: Packing) -> list[Plan]:
    """An iteration of a fold waits for the last one's total. Where that sets the pace, most of
    the loop takes several full registers at a time, and a second program does the rest."""
    if not program.reducing or packing.phased[1] > 1:
        return []
    loop, target, tuning = max(program.reducing), program.target, program.tuning
    number, factor = program.origins[loop], 1
    most = min(tuning.max_unrolled_fold, program.trips[loop] / tuning.min_unrolled_trips)
    while factor < program.latency_ratio() and 2 * factor <= most:
        factor *= 2
    if factor == 1:
        return []
    extent, span = natural(nest.extents[number]), factor * packing.step(number)
    done = extent // span * span
    parts = [
        (nest.subdivide(number, [done], axis(number)), replace(packing, unrolled=(number, factor)))
    ]
    if extent is not done:
        parts.append((nest.subdivide(number, [extent - done], axis(number) + done), packing))
    try:
        found = [Plan(contracted(_build(x, how, target, tuning)), part=x) for x, how in parts]
    except PlanFailed:
        return []
    # The programs share a call, and its latency. A barrier between them takes about as long.
    busy = sum(plan.program.busy_cycles() for plan in found) + (len(found) - 1) * target.call_cycles
    return found if busy < program.busy_cycles() else []


def _is_ideal(nest: Nest, packing: Packing, program: Program) -> bool:
    """Whether the registers are full and plainly loaded, so that no other packing can do better."""
    number, step = packing.digits[0]
    full = packing.rows * step * packing.width == program.target.register_bytes
    long = (upper_bound(nest.extents[number]) or packing.rows) >= packing.rows
    plain = not any(
        isinstance(i, Gather) or is_unaligned(i) or (isinstance(i, Named) and i.op is ave.VIntlvOp)
        for i in program.instructions
    )
    return full and long and (plain or (step == 1 and len(nest.extents) == 1)) and not nest.fold


def _unrollings(nest: Nest, width: int, target: Target, tuning: Tuning) -> Iterator[Nest]:
    """The nest, and with a short loop unrolled. If that is the innermost, rounds of `vintlv` build
    its rows; if it walks what is read, its iterations share their rounds of `vdintlv`."""
    last = len(nest.extents) - 1
    if not last or nest.fold:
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
    if extent is not None and extent * width < target.register_bytes:
        while extent % factor == 0 and factor * len(nest.stores) <= tuning.max_shuffled_slots:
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


def _packings(nest: Nest, width: int, lanes: int) -> Iterator[Packing]:
    """Lanes follow the stores through memory. Those of a fold may also follow what it reads."""
    groups = _groups(nest)
    if nest.fold:
        yield from (Packing(width, ((number, 1),), lanes) for number in sorted(nest.fold.loops))
        if all(len(group.slots) == 1 for group in groups):
            yield from _along_stores(nest, groups, width, lanes)
        return
    # Each store has a register of its own, and rounds of `vintlv` merge those of a group.
    if all(
        log2(n := len(group.slots)) is not None and max(group.slots) == n - 1 for group in groups
    ):
        yield from _along_stores(nest, groups, width, lanes)
    # The stores of a group share a register, in which each lane selects the value of its own.
    slots, *others = {tuple(group.slots) for group in groups}
    if not others and slots != (0,):
        yield from _along_stores(nest, groups, width, lanes, slots)
    if all(len(group.slots) == 1 and group.buffer.kind.bytes == width for group in groups):
        yield from _by_blocks(nest, groups, width, lanes)


def _by_blocks(nest: Nest, groups: Sequence[Group], width: int, lanes: int) -> Iterator[Packing]:
    """Where each row fits in a block and starts one, `store_with_stride` lets the lanes follow any
    other loop, such as the one along which the rows are read."""
    block, last = BLOCK_BYTES // width, len(nest.extents) - 1
    is_row = all(group.address.stride(last) is ONE for group in groups)
    if is_row and (upper_bound(nest.extents[last]) or lanes) > block:
        return
    if not all(
        is_aligned(group.buffer, group.address - axis(last) * int(is_row)) for group in groups
    ):
        return
    row = [(last, 1)] if is_row else []
    for number in range(len(nest.extents) - len(row)):
        strides = [group.address.stride(number).constant or 0 for group in groups]
        if min(strides) > 0 and max(strides) > block:
            yield Packing(width, ((number, block), *row), lanes // block, by_blocks=True)


def _along_stores(
    nest: Nest, groups: Sequence[Group], width: int, lanes: int, slots: tuple[int, ...] = (0,)
) -> Iterator[Packing]:
    """Pack the innermost loop that moves the stores, then the two innermost, and so on."""
    units = [len(group.slots) if slots == (0,) else 1 for group in groups]  # Elements for a lane.
    digits: list[tuple[int, int]] = []
    span = 1
    for number in sorted(nest.stores[0].address.axes, reverse=True):
        step = _common_step(groups, units, number)
        if step is None or not span <= step <= (lanes // 2 if digits else lanes):
            return
        if not digits and step > 1 and max(units) > 1:
            return
        digits.insert(0, (number, step))
        for rows in _rows(lanes, step, groups, units):
            yield Packing(width, tuple(digits), rows, slots)
        span = step * (upper_bound(nest.extents[number]) or lanes)


def _common_step(groups: Sequence[Group], units: Sequence[int], number: int) -> int | None:
    """By how many lanes a loop moves the stores, if that is the same for all."""
    steps = {
        (group.address.stride(number).constant or 0) / unit for group, unit in zip(groups, units)
    }
    step = steps.pop()
    return int(step) if not steps and step == int(step) else None


def _rows(lanes: int, step: int, groups: Sequence[Group], units: Sequence[int]) -> list[int]:
    """As many rows as fit, and as many as keep each store aligned."""
    most = lanes // step
    lengths = (step * unit * group.buffer.kind.bytes for group, unit in zip(groups, units))
    period = BLOCK_BYTES // gcd(BLOCK_BYTES, *lengths)
    return [rows for rows in dict.fromkeys((most - most % period, most)) if rows]


def _phasings(nest: Nest, packing: Packing, program: Program) -> Iterator[Packing]:
    """A gather's base is aligned, so a loop that moves its address by part of a block changes its
    indices in every iteration. Split into phases, the loop lets them be hoisted."""
    indices = [i.inputs[0] for i in program.instructions if isinstance(i, Gather)]
    for number in sorted({program.origins[k] for index in indices for k in index.axes}):
        step = packing.step(number)
        moves = (
            read.index[0].stride(number).offset * step * read.kind.bytes for read in nest.reads
        )
        phases = BLOCK_BYTES // gcd(BLOCK_BYTES, *moves)
        extent = nest.extents[number].constant
        if phases > 1 and extent and extent > step * phases:
            yield replace(packing, phased=(number, phases))
