"""The option `tile`: a shape that the user gives, in place of the one that is cheapest."""

from collections.abc import Sequence
from math import inf

from xdsl.ir import Operation

from hfusion_xdsl.diagnostics import CompileError, remark

from ...nests.nest import Nest
from .search import Choice, Search


class GivenShape:
    """A size for each loop of a nest, in the order of `normalize`, but with no loops merged.

    A program often has nests of several ranks, such as a sum and the fill before it. So the shape
    is for those of its own rank, and is refused only if the module has none.
    """

    def __init__(self, sizes: Sequence[int], kernel: Operation):
        self._sizes, self._kernel = sizes, kernel
        self._option = f"tile={','.join(map(str, sizes))}"
        self._is_used = False
        self._passed_over: dict[Operation, Nest] = {}
        """The nests of other ranks."""
        if min(sizes) < 1:
            raise CompileError(f"{self._option} has a size below 1", kernel)

    def applies_to(self, nest: Nest, op: Operation) -> bool:
        """Whether a nest has the shape's rank. If not, it is noted for `check_used`."""
        if len(nest.extents) == len(self._sizes):
            return True
        self._passed_over[op] = nest
        return False

    def choose(self, search: Search, op: Operation) -> Choice:
        self._is_used = True
        choice, target = search.best_of_shape(self._sizes), search.target
        if choice.bytes == inf:
            raise CompileError(
                f"{self._option} is too large: DMA moves at most {target.dma_max_rows} rows at "
                f"once, and a buffer of 8- or 16-bit data has at most {target.narrow_gather_reach} "
                "elements, so that a gather reaches them all",
                op,
            )
        if choice.cycles == inf:
            is_doubled = search.resources.slots > 1 and not choice.tile.is_only
            doubled = " when it is double buffered" if is_doubled else ""
            raise CompileError(
                f"{self._option} does not fit in UB: it needs {choice.bytes:.0f} bytes{doubled}, "
                f"and {search.resources.bytes} are free",
                op,
            )
        return choice

    def check_used(self) -> None:
        """Once all nests are tiled, refuse the shape if none had it, or else name the others."""
        for op, nest in self._passed_over.items():
            trips = "x".join(str(extent.constant or "?") for extent in nest.extents)
            mismatch = (
                f"{self._option} has rank {len(self._sizes)}, "
                f"but this nest has rank {len(nest.extents)} ({trips or 'one point'})"
            )
            if not self._is_used:
                raise CompileError(mismatch, op)
            remark(f"{mismatch}, so its tile is chosen by cost", op)
        if not self._is_used:
            raise CompileError(f"{self._option} cannot be used: no nest is tiled", self._kernel)
