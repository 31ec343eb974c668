"""How much a run may do, and how much it has done."""

from dataclasses import dataclass, field
from weakref import ref

from hfusion_xdsl.diagnostics import Diagnostic

MAX_STEPS = 2**30
MAX_MEMORY = 2 * 2**30
MAX_OPEN_REGIONS = 128
"""Around the calls that are under way, function bodies included. Each takes Python's stack."""


class Fault(Exception):
    """A fault at run time. The engine makes it a `CompileError` at the op that was running."""

    notes: tuple[Diagnostic, ...] = ()


@dataclass
class Meter:
    """Counts executed ops and live bytes against their limits."""

    max_steps: int = MAX_STEPS
    max_memory: int = MAX_MEMORY
    steps: int = 0
    memory: int = 0
    _held: dict[int, tuple[object, int]] = field(default_factory=lambda: {}, init=False, repr=False)

    def expect(self, steps: int) -> None:
        """Refuse work that is sure to pass the step limit."""
        if self.steps + steps > self.max_steps:
            raise Fault(
                f"the run takes more than {self.max_steps} steps; raise the limit with --max-steps"
            )

    def spend(self, steps: int) -> None:
        if self.steps + steps > self.max_steps:
            self.expect(steps)
        self.steps += steps

    def make_room(self, size: int) -> None:
        """Refuse `size` more bytes if they would pass the memory limit."""
        if self.memory + size > self.max_memory:
            raise Fault(
                f"the run needs {self.memory + size} bytes of memory, more than the limit of "
                f"{self.max_memory}; raise it with --max-memory"
            )

    def reserve(self, size: int) -> None:
        self.make_room(size)
        self.memory += size

    def hold(self, owner: object, size: int) -> None:
        """Reserve bytes for as long as their owner lives."""
        self.reserve(size)
        watch = ref(owner, self._release)
        self._held[id(watch)] = watch, size

    def _release(self, watch: object) -> None:
        self.memory -= self._held.pop(id(watch))[1]
