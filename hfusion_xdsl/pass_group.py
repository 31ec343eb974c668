"""A pass that is made of passes, and a way to print and time those."""

from __future__ import annotations

import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from hfusion_xdsl import text
from hfusion_xdsl.diagnostics import Diagnostic, collect_remarks, show


@dataclass(frozen=True, kw_only=True)
class PassGroup(ModulePass, ABC):
    """`xdsl-opt` takes this for one pass, and tells no pass of its flags. So the two flags that
    should reach inside are options as well."""

    print_between_passes: bool = False
    time_passes: bool = False

    @abstractmethod
    def steps(self, module: ModuleOp) -> Iterator[ModulePass]:
        """The passes for this module. Each must be applied before the next is asked for."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        PassRunner(ctx).run_inside(self, op)


@dataclass(frozen=True)
class PassRunner:
    """Applies passes, and reports on standard error."""

    ctx: Context
    print_between_passes: bool = False
    time_passes: bool = False
    to_text: Callable[[ModuleOp], str] = text.to_mlir
    verify: Callable[[ModuleOp], None] = text.verify
    depth: int = 0
    """How many groups are around the passes that it runs."""
    shown: set[str] | None = None
    """In a group, the remarks of its passes so far. A pass that is tried again repeats none."""

    def run(self, step: ModulePass, module: ModuleOp) -> float:
        """Apply a pass. Returns its seconds, which leave out printing and verifying."""
        if isinstance(step, PassGroup):
            seconds = self.run_inside(step, module)
        else:
            start = time.perf_counter()
            with nullcontext() if self.shown is None else _without_repeats(self.shown):
                step.apply(self.ctx, module)
            seconds = time.perf_counter() - start
        if self.time_passes:
            print(f"{'  ' * self.depth}{step.name}: {seconds:.3f} s", file=sys.stderr)
        if self.print_between_passes or not self.depth:
            self.verify(module)
        if self.print_between_passes:
            banner = f"// -----// IR Dump After {step.name} //----- //"
            print(banner, self.to_text(module), sep="\n", file=sys.stderr)
        return seconds

    def run_inside(self, group: PassGroup, module: ModuleOp) -> float:
        inner = replace(
            self,
            print_between_passes=self.print_between_passes or group.print_between_passes,
            time_passes=self.time_passes or group.time_passes,
            depth=self.depth + 1,
            shown=set[str](),
        )
        return sum(inner.run(step, module) for step in group.steps(module))


@contextmanager
def _without_repeats(shown: set[str]) -> Generator[None]:
    remarks: list[Diagnostic] = []
    try:
        with collect_remarks() as remarks:
            yield
    finally:
        for remark in [each for each in remarks if str(each) not in shown]:
            shown.add(str(remark))
            show(remark)
