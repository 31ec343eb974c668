"""How the work of the pipes overlaps in modelled time."""

import math
from bisect import bisect_right
from collections.abc import Hashable

from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5.pipes import PIPES
from hfusion_xdsl.execution.a5.statistics import Cycles


class Schedule:
    """When the work of one launch happens. Loads and stores share one path to GM.

    With `in_program_order` nothing overlaps: each piece of work waits for all before it.
    """

    def __init__(self, in_program_order: bool = False):
        self._in_program_order = in_program_order
        self.busy = Cycles()
        self._free = dict.fromkeys(PIPES, 0.0)
        self._flags: dict[Hashable, float] = {}
        self._gm_idle: list[tuple[float, float]] = [(0.0, math.inf)]

    @property
    def end(self) -> float:
        return max(self._free.values())

    def run(self, pipe: Pipe, cycles: float) -> tuple[float, float]:
        """Queue work on a pipe, and say when it starts and ends."""
        start = self._next(pipe)
        end = start + cycles
        if pipe is Pipe.V:
            self.busy.vector += cycles
        elif pipe is Pipe.S:
            self.busy.scalar += cycles
        else:
            self.busy.dma += cycles
            start, end = self._use_gm(start, cycles)
        self._free[pipe] = end
        return start, end

    def set(self, pipe: Pipe, flag: Hashable) -> None:
        self._flags[flag] = self._next(pipe)

    def wait(self, pipe: Pipe, flag: Hashable) -> None:
        self._free[pipe] = max(self._free[pipe], self._flags[flag])

    def hold(self, until: float) -> None:
        """Issue nothing before that time."""
        self._free[Pipe.S] = max(self._free[Pipe.S], until)

    def drain(self) -> None:
        self._free = dict.fromkeys(PIPES, self.end)

    def _next(self, pipe: Pipe) -> float:
        if self._in_program_order:
            return self.end
        return max(self._free[pipe], self._free[Pipe.S])  # The scalar pipe issues all work.

    def _use_gm(self, ready: float, cycles: float) -> tuple[float, float]:
        """Take the first idle cycles from `ready` on, in pieces around earlier transfers."""
        idle = self._gm_idle
        first = last = bisect_right(idle, ready, key=lambda gap: gap[1])
        start = now = max(ready, idle[first][0])
        while now + cycles > idle[last][1]:
            cycles -= idle[last][1] - now
            last += 1
            now = idle[last][0]
        left = (idle[first][0], start), (now + cycles, idle[last][1])
        idle[first : last + 1] = [gap for gap in left if gap[0] < gap[1]]
        return start, now + cycles
