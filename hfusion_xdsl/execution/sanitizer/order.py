"""Which accesses of different programs a lock, a counter or a flag may order.

A program *releases* with an atomic, or with a store to an argument that others poll. It
*acquires* with an atomic whose result it uses, or with a volatile load. Programs that do either
at one address are in one *group*. An access is ordered before another in its group if a release
follows it, and an acquire precedes the other. That errs on the side of order.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

MOST_ADDRESSES = 256
"""Once one op has met more addresses than this, all programs count as one group."""


class Moment(NamedTuple):
    """A stretch of one program's run."""

    program: int
    releases: int
    """How many releases the program has made before it."""
    has_acquired: bool


class Order:
    def __init__(self) -> None:
        self.now = Moment(-1, 0, False)
        self.had_acquired = False
        """Whether the running program had acquired before its latest `meet`."""
        self._releases = Counter[int]()
        self._first_at: dict[int, int] = {}
        """By address, the first program that released or acquired there."""
        self._leaders: dict[int, int] = {}
        """For a program, an earlier one of its group."""
        self._is_one_group = False

    def enter(self, program: int) -> None:
        self.now, self.had_acquired = Moment(program, 0, False), False

    def meet(self, addresses: Sequence[int], *, acquires: bool) -> None:
        """The running program is about to release or acquire at these addresses."""
        program, releases, self.had_acquired = self.now
        self.now = Moment(program, releases, self.had_acquired or acquires)
        self._is_one_group |= len(addresses) > MOST_ADDRESSES
        if not self._is_one_group:
            met = {self._first_at.setdefault(address, program) for address in addresses}
            groups = {self._group(each) for each in (program, *met)}
            self._leaders |= dict.fromkeys(groups, min(groups))

    def release(self) -> None:
        program, releases, has_acquired = self.now
        self._releases[program] = releases + 1
        self.now = Moment(program, releases + 1, has_acquired)

    def _group(self, program: int) -> int:
        while (leader := self._leaders.get(program, program)) != program:
            program = leader
        return 0 if self._is_one_group else program

    def _is_released(self, moment: Moment) -> bool:
        return self._releases[moment.program] > moment.releases

    def orders(self, first: Moment, second: Moment) -> bool:
        is_one_group = self._group(first.program) == self._group(second.program)
        return is_one_group and self._is_released(first) and second.has_acquired

    def safe_groups(self, reads: Collection[Moment], writes: Collection[Moment]) -> dict[int, int]:
        """By program, its group, if all of that group's reads are ordered with all its writes."""
        groups = defaultdict[int, tuple[list[Moment], list[Moment]]](lambda: ([], []))
        for side, moments in enumerate((reads, writes)):
            for moment in moments:
                groups[self._group(moment.program)][side].append(moment)
        return {
            moment.program: group
            for group, (some, others) in groups.items()
            if self._orders_all(some, others) and self._orders_all(others, some)
            for moment in some + others
        }

    def _orders_all(self, firsts: list[Moment], seconds: list[Moment]) -> bool:
        """Whether each of `firsts` is ordered before those of `seconds` in later programs."""
        if not firsts or not seconds:
            return True
        earliest, latest = min(firsts).program, max(seconds).program
        are_released = all(self._is_released(each) for each in firsts if each.program < latest)
        return are_released and all(e.has_acquired for e in seconds if e.program > earliest)
