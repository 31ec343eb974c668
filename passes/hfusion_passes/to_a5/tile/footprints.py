"""The boxes of GM that a nest reads and writes.

Take `y[r, j] = x[r, 2j] - x[r, 2j + 1]`, where `x` has rows of 100 elements. The addresses of the
two reads, `100r + 2j` and `100r + 2j + 1`, differ by a constant, so they share one `Footprint`.
Its `base` is 0, and it has three runs:

    Run(key=None, stride=1, count=2)    the first read is at position 0 on it, the second at 1
    Run(key=j, stride=2)
    Run(key=r, stride=100)

`layout.py` goes on with this example.
"""

from __future__ import annotations

from collections.abc import Container, Iterator
from dataclasses import dataclass
from math import inf, prod

from xdsl.ir import SSAValue

from hfusion_xdsl.algebra.elements import Kind, Read, kind_of
from hfusion_xdsl.algebra.index import Index, as_index
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.target.description import Target

from ...nests.bounds import upper_bound, varying
from ...nests.dependences import stride_order
from ...nests.nest import Nest
from ...nests.views import on_chip, source_of


@dataclass(frozen=True)
class Run:
    """One direction in which an address moves.

    `key` is a loop counter or a lookup. With no key, the run is the `count` constant offsets at
    which sibling accesses differ, such as the two of a pair.
    """

    key: Node | None
    stride: Index
    backwards: bool = False
    count: int = 0
    twin: Index | None = None
    """For a plain copy, the stride on the other side."""


@dataclass(eq=False)
class Footprint:
    """Accesses that move alike: each is at `base`, plus a multiple of the stride of each run."""

    root: SSAValue
    base: Index
    runs: list[Run]
    """By rising stride."""
    members: dict[Read, dict[Run, int]]
    """Each access, and its position on each run that has no key."""
    loaded: bool
    stored: bool
    may_span_gaps: bool
    """Whether DMA may also read what lies between the elements that the tile needs."""

    @property
    def kind(self) -> Kind:
        return kind_of(self.root.type)


def footprints(
    nest: Nest, shared: Container[SSAValue], innermost: Container[Index], target: Target
) -> list[Footprint]:
    """The footprints in GM of a flat nest, those that it reads first. `shared` has the buffers
    that other cores write. Of run-time strides, those in `innermost` are taken to be least."""

    def order(run: Run) -> tuple[tuple[int, int], bool]:
        return stride_order(run.stride), run.stride not in innermost

    sums = {store.target for store in nest.stores if store.accumulation}
    reads = [read for read in nest.reads if read not in sums]
    found: list[Footprint] = []
    for accesses, stored in ((reads, False), ([store.target for store in nest.stores], True)):
        siblings: dict[tuple[SSAValue, Index, bool], dict[int, Read]] = {}
        for access in accesses:
            root, (address,) = source_of(access).root, access.index
            if not on_chip(root):
                key = root, address - address.offset, access in sums
                siblings.setdefault(key, {})[address.offset] = access
        for (root, address, summed), by_offset in siblings.items():
            strides = [(atom, address.split(atom)[0]) for atom in varying(address)]
            moves = [
                Run(atom, -stride, True) if nest.is_backward(stride) else Run(atom, stride)
                for atom, stride in strides
            ]
            gaps = not stored and root not in nest.written_roots and root not in shared
            size = kind_of(root.type).bytes
            points = prod(upper_bound(nest.extents[k]) or inf for k in address.axes)
            for start, digits, offsets in _boxes(sorted(by_offset), size, points, target):
                runs = sorted([*moves, *digits], key=order)
                members = {by_offset[offset]: at for offset, at in offsets.items()}
                base = address.fixed + start
                found.append(
                    Footprint(root, base, runs, members, summed or not stored, stored, gaps)
                )
    return found


def _boxes(
    offsets: list[int], size: int, points: float, target: Target
) -> Iterator[tuple[int, list[Run], dict[int, dict[Run, int]]]]:
    """Cover offsets exactly by boxes: for each its start, its runs and its members. Each
    access moves over `points` elements of `size` bytes."""
    left = set(offsets)
    while left:
        start = min(left)
        box: dict[int, dict[Run, int]] = {start: {}}
        runs: list[Run] = []
        left.remove(start)
        while left and (step := min(left) - start) > 0:
            if _is_better_apart(step * size, points * size, target):
                break
            count = 1
            while all(offset + count * step in left for offset in box):
                left -= {offset + count * step for offset in box}
                count += 1
            if count == 1:
                break
            runs.append(run := Run(None, as_index(step), count=count))
            box = {o + k * step: at | {run: k} for o, at in box.items() for k in range(count)}
        yield start, runs, box


def _is_better_apart(distance: int, moved: float, target: Target) -> bool:
    """Whether two accesses that are so many bytes apart should have a buffer each.

    Such accesses often read the halves of a row. If a half is shorter than a register, a buffer of
    its own lets one dense load take it from several rows. If it is a whole number of bursts, two
    transfers take no longer than one, unless the `moved` bytes of each are too few for a transfer.
    """
    if moved < target.dma_min_cycles * target.dma_bytes_per_cycle / 2:
        return False
    return distance < target.register_bytes and distance % target.dma_burst_bytes == 0
