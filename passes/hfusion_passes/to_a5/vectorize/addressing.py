"""Loads and stores, chosen by how an address moves from lane to lane."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from math import inf

from hfusion_xdsl.algebra.elements import F32, I8, I16, I32, Element, Read
from hfusion_xdsl.algebra.index import ZERO, Index, as_index, from_terms, maximum, minimum
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.dialects.ave import LoadDist, StoreDist
from hfusion_xdsl.dialects.hivm import BLOCK_BYTES
from hfusion_xdsl.target.instructions import Instruction

from ...legal.values import Picked, log2
from ...nests.bounds import upper_bound
from ...nests.simplify import simplify
from ...nests.views import flat_view, source_of
from ...support.liveness import byte_size
from .graph import (
    Buffer,
    Gather,
    Load,
    MaskedStore,
    PlanFailed,
    Second,
    Selected,
    VectorOp,
    deinterleave,
    interleave,
    strided_store,
    view,
)
from .packing import Lanes

STORES_APART = "its stores are too far apart"


def buffer_of(access: Read) -> Buffer:
    return Buffer(source_of(access).root, access.kind)


class Addressing:
    def __init__(self, lanes: Lanes, index_vector: Callable[[Element], VectorOp], max_stride: int):
        self.max_stride = max_stride
        self.lanes, self.target, self.index_vector = lanes, lanes.target, index_vector
        self._unaligned: set[VectorOp] = set()

    def load(self, access: Read) -> VectorOp:
        buffer, (address,) = buffer_of(access), access.index
        picked = [
            (atom, address.split(atom)[0]) for atom in address.children if isinstance(atom, Picked)
        ]
        for atom, stride in picked:
            address -= as_index(atom) * stride
        offsets, start = self.lanes.offsets(address), self.lanes.first(address)
        before = set(self._unaligned)
        for found in () if picked else self._without_gather(buffer, start, offsets):
            if found is not None and len(self._unaligned) <= self.target.unaligned_registers:
                return found
            self._unaligned = set(before)
        if buffer.kind is I8 and not picked and (found := self._byte_of_pair(access)) is not None:
            return found
        return self._gather(buffer, address, offsets, picked)

    def _without_gather(
        self, buffer: Buffer, start: Index, offsets: dict[int, int]
    ) -> Iterator[VectorOp | None]:
        yield self._regular(buffer, start, offsets)
        for instruction in self.target.added:
            if instruction.permutation is not None:
                yield self._permuted(buffer, start, offsets, instruction)

    def _permuted(
        self, buffer: Buffer, start: Index, offsets: dict[int, int], instruction: Instruction
    ) -> VectorOp | None:
        """A regular load, then an instruction that permutes its lanes.

        A flip wants the offsets 0, -1, .. -63. For a `vrev` to give those, the load must give
        -63, .. -1, 0: a plain load from 63 elements earlier.
        """
        lanes = self.lanes
        assert instruction.permutation is not None
        wanted = sorted((instruction.permutation(n, lanes.count), at) for n, at in offsets.items())
        (lane, offset), (last_lane, last_offset) = wanted[0], wanted[-1]
        first = offset - lane * (last_offset - offset) // (last_lane - lane or 1)  # Lane 0's.
        if not lanes.domain.holds(start + first):
            return None  # The lanes that are not in use would start before the buffer.
        loaded = self._regular(buffer, start + first, {0: 0} | {n: at - first for n, at in wanted})
        if loaded is None:
            return None
        whole = loaded if buffer.kind.bytes == lanes.width else view(loaded, lanes.kind)
        return view(Selected(whole.kind, (whole,), instruction), buffer.kind)

    def _byte_of_pair(self, access: Read) -> VectorOp | None:
        """If the nest reads both bytes of aligned pairs, one gather of 16 bits serves the two."""
        (address,), root = access.index, source_of(access).root
        odd = address.offset % 2
        other = Read(access.kind, access.source, (address + 1 - 2 * odd,))
        even = (address - odd, flat_view(root).sizes[0])
        if other not in self.lanes.nest.reads or not all(n.is_multiple_of(2) for n in even):
            return None
        pair = (address - odd) // 2
        both = view(self._gather(Buffer(root, I16), pair, self.lanes.offsets(pair), ()), I8)
        high = self.lanes.whole(ave.VExtUIOp, I16, both, self.lanes.all(I8), to=I16.type, part=odd)
        return view(high, I8) if odd else both

    def _regular(self, buffer: Buffer, start: Index, offsets: dict[int, int]) -> VectorOp | None:
        size, spread = buffer.kind.bytes, self.lanes.width // buffer.kind.bytes
        block = BLOCK_BYTES // size

        def follows(pattern: Callable[[int], int]) -> bool:
            return all(offset == pattern(lane) for lane, offset in offsets.items())

        if not any(offsets.values()):
            return self._vload(buffer, start, LoadDist(f"BRC_B{8 * size}"))
        lane, offset = next(item for item in offsets.items() if item[1])
        stride, needed = offset // lane, max(offsets) + 1
        if (
            log2(stride) is not None
            and stride <= self.max_stride * spread
            and follows(lambda n: n * stride)
        ):
            if stride == spread:
                return self._vload(buffer, start)
            if stride == 1 and start.is_multiple_of(block):
                return self._vload(
                    buffer,
                    start,
                    LoadDist.UNPK4_B8 if spread == 4 else LoadDist(f"UNPK_B{8 * size}"),
                )
            if stride <= self.max_stride:
                return _repeat(self._strided(buffer, start, stride, needed), spread)
        if offset == 1 and log2(lane) is not None and follows(lambda n: n // lane):
            copies = lane * spread
            if (
                size > 1
                and copies >= block
                and start.is_multiple_of(self.target.register_bytes // BLOCK_BYTES)
            ):
                return _repeat(
                    self._vload(buffer, start, LoadDist(f"E2B_B{8 * size}")), copies // block
                )
            if copies <= self.max_stride:
                return _repeat(self._vload(buffer, start), copies)
        if spread == 1 and start.is_multiple_of(block) and follows(lambda n: n % block):
            return self._vload(buffer, start, LoadDist.BLK)
        return None

    def _vload(self, buffer: Buffer, start: Index, pattern: LoadDist = LoadDist.NORM) -> VectorOp:
        unaligned = pattern is LoadDist.NORM and not is_aligned(buffer, start)
        load = Load(buffer.kind, (start,), buffer, pattern, unaligned)
        if unaligned:
            self._unaligned.add(load)
        return load

    def _strided(self, buffer: Buffer, start: Index, stride: int, needed: int) -> VectorOp:
        """Every `stride`-th element, packed. Two channels share all but their last step."""
        if stride == 1:
            return self._vload(buffer, start)
        half, count = stride // 2, self.target.register_bytes // buffer.kind.bytes
        channel = start.offset // half % 2 if self.lanes.domain.holds(start - half) else 0
        base = start - channel * half
        if stride == 2 and buffer.kind.bytes == 4 and is_aligned(buffer, base):
            # The vendor's back end aborts on an op that directly uses two such loads. Loading
            # them as the other 32-bit type puts a cast in between, which costs nothing.
            other = Buffer(buffer.root, I32 if buffer.kind is F32 else F32)
            both = self._vload(other, base, LoadDist.DINTLV_B32)
            return view(Second(other.kind, (both,)) if channel else both, buffer.kind)
        first = second = self._strided(buffer, base, half, min(2 * needed, count))
        if 2 * needed > count:
            second = self._strided(buffer, base + half * count, half, 2 * needed - count)
        return deinterleave(first, second)[channel]

    def _gather(
        self,
        buffer: Buffer,
        address: Index,
        offsets: dict[int, int],
        picked: Sequence[tuple[Picked, Index]],
    ) -> VectorOp:
        """The aligned part of the address moves the base, so that the indices seldom change."""
        lanes, size = self.lanes, buffer.kind.bytes
        if lanes.width == 1:
            raise PlanFailed("a gather needs lanes of 16 bits")
        block, start = BLOCK_BYTES // size, lanes.first(address)
        moving = start - start.fixed
        aligned = from_terms(term for term in moving.terms if term[1] % block == 0)
        loose = moving - aligned
        low, high = (
            min(offsets.values()) + lanes.domain.lower(loose),
            max(offsets.values()) + lanes.domain.upper(loose),
        )
        for atom, stride in picked:
            if stride.constant is None or (last := upper_bound(atom.last)) is None:
                low, high = -inf, inf
            else:
                low, high = low + min(stride.offset * last, 0), high + max(stride.offset * last, 0)
        base = aligned + (start.fixed + int(low)) // block * block if low > -inf else ZERO
        if base is ZERO or not lanes.domain.holds(base):
            # By bytes, since the buffer may have been allocated as a wider type.
            length = (byte_size(buffer.root) or self.target.ub_bytes) // size
            base, low, high = ZERO, 0, length - block
        if size < 4 and high - low + block > self.target.narrow_gather_reach:
            raise PlanFailed("a gather of 8 or 16 bits reaches only 65536 elements")
        vectors = lanes.terms(address)
        vectors += [lanes.scale(self.index_vector(atom.value), stride) for atom, stride in picked]
        exchanged = None if picked else lanes.exchanged(offsets, (start - base).constant)
        index = exchanged or lanes.add(vectors, start - base)
        cycles = self.target.gather_cycles(offset * size for offset in offsets.values())
        index = index if size == 4 else view(index, I16)
        return Gather(buffer.kind, (base, index, lanes.active), buffer, cycles)

    def store(self, buffer: Buffer, address: Index, values: Sequence[VectorOp]) -> list[VectorOp]:
        """Store `values`, a power of two of them, interleaved."""
        lanes, start = self.lanes, self.lanes.first(address)
        if lanes.top is None:
            return [self.store_one(buffer, start + k, value) for k, value in enumerate(values)]
        if lanes.packing.by_blocks:
            (value,) = values
            return [strided_store(buffer, start, address.stride(lanes.top), lanes.active, value)]
        if lanes.holes and (len(values) > 1 or not is_aligned(buffer, start)):
            raise PlanFailed(STORES_APART)  # Only an aligned store can skip lanes.
        stores: list[VectorOp] = []
        whole = [v if v.kind.bytes == lanes.width else view(v, lanes.kind) for v in values]
        for number, value in enumerate(_interleave_all(whole)):
            left = lanes.live * len(values) - number * lanes.count
            if lanes.domain.holds(-left):
                break
            count = simplify(
                minimum(maximum(left, 0) if number else left, lanes.count), lanes.domain
            )
            at = start + number * lanes.count
            stores.append(
                self._store(buffer, at, view(value, buffer.kind), count, may_be_empty=number > 0)
            )
        return stores

    def _store(
        self, buffer: Buffer, start: Index, value: VectorOp, count: Index, may_be_empty: bool
    ) -> VectorOp:
        lanes, kind = self.lanes, buffer.kind
        spread, pattern = lanes.width // kind.bytes, f"NORM_B{kind.bits}"
        if is_aligned(buffer, start):
            mask = lanes.active if lanes.holes else lanes.prefix(count)
            pattern = {1: pattern, 2: f"PK_B{2 * kind.bits}", 4: "PK4_B32"}[spread]
            return MaskedStore(kind, (start, mask, value), buffer, StoreDist(pattern), False)
        for _ in range(log2(spread) or 0):
            value = deinterleave(value, value)[0]
        # An unaligned store of no elements is undefined, so it gets a loop of zero trips or one.
        trips = [minimum(count, 1)] if may_be_empty and not lanes.domain.holds(count - 1) else []
        mask = lanes.prefix(count, kind)
        return MaskedStore(kind, (start, mask, value, *trips), buffer, StoreDist(pattern), True)

    def store_one(self, buffer: Buffer, start: Index, value: VectorOp) -> VectorOp:
        kind = buffer.kind
        operands = start, self.lanes.all(kind), view(value, kind)
        return MaskedStore(kind, operands, buffer, StoreDist(f"ONEPT_B{kind.bits}"), False)


def is_aligned(buffer: Buffer, start: Index) -> bool:
    return start.is_multiple_of(BLOCK_BYTES // buffer.kind.bytes)


def _repeat(vector: VectorOp, copies: int) -> VectorOp:
    """Each of the first elements `copies` times in a row."""
    for _ in range(log2(copies) or 0):
        vector = interleave(vector, vector)[0]
    return vector


def _interleave_all(vectors: Sequence[VectorOp]) -> list[VectorOp]:
    if len(vectors) == 1:
        return list(vectors)
    pairs = zip(_interleave_all(vectors[::2]), _interleave_all(vectors[1::2]))
    return [half for even, odd in pairs for half in interleave(even, odd)]
