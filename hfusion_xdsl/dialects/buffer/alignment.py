"""The eight subview rules, as arithmetic on plain numbers.

The verifier, the check on vendor dumps and the run-time check all ask `View.violation`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hfusion_xdsl.dialects.hivm import BLOCK_BYTES

Numbers = tuple[int | None, ...]
"""One entry for each dim. `None` is a value that is known only at run time."""

RULES = {
    1: "sizes and strides are positive, and offsets are not negative",
    2: "no size is larger than the source's",
    3: "the view stays inside its source",
    4: "every stride is 1",
    5: "each list has one entry for each dim of the source",
    6: f"the view starts at a multiple of {BLOCK_BYTES} bytes",
    7: f"the second row starts at a multiple of {BLOCK_BYTES} bytes",
    8: "sizes and strides are compile-time constants",
}


def _show(numbers: Sequence[int | None]) -> str:
    return "[" + ", ".join("?" if n is None else str(n) for n in numbers) + "]"


@dataclass(frozen=True)
class Violation:
    """The first rule that a view breaks. `str()` gives the message."""

    rule: int
    detail: str
    dim: int | None = None
    byte: int | None = None
    """Where the view starts, or for rule 7 its second row, if that is known."""
    nearest: tuple[Numbers, ...] = ()
    """The closest offsets at which a view of these sizes is legal."""

    def __str__(self) -> str:
        text = f"subview breaks rule {self.rule} ({RULES[self.rule]}): {self.detail}"
        if self.nearest:
            text += "; the nearest legal offsets are " + " or ".join(map(_show, self.nearest))
        return text


@dataclass(frozen=True)
class View:
    """A window on a source, which may itself be a window on a buffer."""

    shape: Numbers
    """The source's sizes."""
    pitches: Numbers
    """The source's strides, in elements."""
    element_bytes: int
    offsets: Numbers
    sizes: Numbers
    strides: Numbers
    source_start: int | None = 0
    """The byte at which the source starts, counted from a block boundary."""

    def at(self, offsets: Sequence[int], source_start: int | None = None) -> "View":
        """This view, once its offsets and perhaps its source's start (in bytes) are known."""
        start = self.source_start if source_start is None else source_start
        return replace(self, offsets=tuple(offsets), source_start=start)

    @property
    def start(self) -> int | None:
        """The byte of the view's first element."""
        start = self.source_start
        for offset, pitch in zip(self.offsets, self.pitches):
            if offset != 0:
                if start is None or offset is None or pitch is None:
                    return None
                start += offset * pitch * self.element_bytes
        return start

    @property
    def row_dim(self) -> int | None:
        """The dim that steps from the view's first row to its second, if it has a second."""
        return next((d for d in reversed(range(len(self.sizes) - 1)) if self.sizes[d] != 1), None)

    def violation(self) -> Violation | None:
        """The first rule that is broken whatever the unknown values turn out to be."""
        fault = next(self._form_faults(), None)
        if fault is None and (fault := self._offset_fault()) is not None:
            return replace(fault, nearest=() if self._row_fault() else self._nearest())
        return fault or self._row_fault()

    def _form_faults(self) -> Iterator[Violation]:
        """What is wrong with the lists, sizes and strides."""
        lists = {"offset": self.offsets, "size": self.sizes, "stride": self.strides}
        for name, values in lists.items():
            if len(values) != len(self.shape):
                detail = f"the {name}s are {_show(values)}, but the source has rank"
                yield Violation(5, f"{detail} {len(self.shape)}")
        for name in ("size", "stride"):
            for dim, value in enumerate(lists[name]):
                if value is None:
                    yield Violation(8, f"the {name} of dim {dim} is a runtime value", dim)
                elif value <= 0:
                    yield Violation(1, f"the {name} of dim {dim} is {value}", dim)
        for dim, (size, stride, length) in enumerate(zip(self.sizes, self.strides, self.shape)):
            if stride != 1:
                yield Violation(4, f"the stride of dim {dim} is {stride}", dim)
            if size is not None and length is not None and size > length:
                yield Violation(2, f"dim {dim} has size {size}, but the source has {length}", dim)

    def _offset_fault(self) -> Violation | None:
        """Rules 1, 3 and 6, which other offsets may mend."""
        start = self.start
        starts = "" if start is None else f" (the view starts at byte {start})"
        for dim, offset in enumerate(self.offsets):
            if offset is None:
                continue
            if offset < 0:
                return Violation(1, f"the offset of dim {dim} is {offset}{starts}", dim, start)
            if (last := self._last_offset(dim)) is not None and offset > last:
                detail = f"in dim {dim}, offset {offset} + size {self.sizes[dim]} exceeds"
                return Violation(3, f"{detail} {self.shape[dim]}{starts}", dim, start)
        return None if self._may_be_aligned() else self._misalignment()

    def _may_be_aligned(self) -> bool:
        if (start := self.start) is not None:
            return start % BLOCK_BYTES == 0
        return self.source_start is None or None in self.pitches or bool(self._nearest(reach=0))

    def _misalignment(self) -> Violation:
        start = self.start
        where = "off a block boundary for every runtime offset"
        if start is not None:
            where = f"at byte {start}, {start % BLOCK_BYTES} past a block boundary"
        detail = f"offsets {_show(self.offsets)} put it {where}"
        for dim in reversed(range(len(self.offsets))):
            moved = (self.offsets[dim] or 0) * self._step(dim)
            if moved % BLOCK_BYTES:
                return Violation(6, f"{detail} (dim {dim} moves it {moved} bytes)", dim, start)
        return Violation(
            6, f"{detail} (its source starts at byte {self.source_start})", None, start
        )

    def _row_fault(self) -> Violation | None:
        """Rule 7. Since the first row is aligned too, it depends on the source's pitch alone."""
        if (dim := self.row_dim) is None or (step := self._step(dim)) % BLOCK_BYTES == 0:
            return None
        byte = None if self.start is None else self.start + step
        where = "" if byte is None else f", so the second is at byte {byte}"
        lanes = BLOCK_BYTES // self.element_bytes
        advice = f"no offsets are legal: make the buffer's last dim a multiple of {lanes}"
        detail = f"rows are {step} bytes apart in dim {dim}{where}; {advice}, or view one row"
        return Violation(7, detail, dim, byte)

    def _step(self, dim: int) -> int:
        """The bytes between neighbours in `dim`, or 0 if that is unknown."""
        return (self.pitches[dim] or 0) * self.element_bytes

    def _last_offset(self, dim: int) -> int | None:
        length, size = self.shape[dim], self.sizes[dim]
        return None if length is None or size is None else length - size

    def _choices(self, dim: int, reach: int) -> list[tuple[int, int]]:
        """Offsets in bounds, each with its distance. Addresses repeat after a block's worth."""
        wanted, last = self.offsets[dim], self._last_offset(dim)
        centre = max(wanted or 0, 0)
        reach = BLOCK_BYTES if wanted is None else reach
        last = centre + reach if last is None else last
        centre = min(centre, last)
        offsets = range(max(centre - reach, 0), min(centre + reach, last) + 1)
        return [(offset, 0 if wanted is None else abs(offset - wanted)) for offset in offsets]

    def _nearest(self, reach: int = BLOCK_BYTES) -> tuple[Numbers, ...]:
        """Up to two aligned offsets in bounds, as close as can be. Runtime entries stay free."""
        best: dict[int, list[tuple[int, Numbers]]] = {(self.source_start or 0): [(0, ())]}
        for dim, wanted in enumerate(self.offsets):
            reached: dict[int, list[tuple[int, Numbers]]] = {}
            for offset, distance in self._choices(dim, reach):
                entry = None if wanted is None else offset
                for byte, paths in best.items():
                    residue = (byte + offset * self._step(dim)) % BLOCK_BYTES
                    found = reached.setdefault(residue, [])
                    found += [(cost + distance, (*path, entry)) for cost, path in paths]
            best = {
                residue: sorted(dict.fromkeys(found), key=lambda path: path[0])[:2]
                for residue, found in reached.items()
            }
        aligned = best.get(0, [])
        return tuple(path for cost, path in aligned if cost == aligned[0][0])
