"""What a run found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl.checking.comparison import Mismatch
from hfusion_xdsl.diagnostics import CompileError, Diagnostic
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.values import show_shape
from hfusion_xdsl.html.highlight import diagnostic
from hfusion_xdsl.html.markup import Figure, Html, join, note, tag
from hfusion_xdsl.levels import Level
from hfusion_xdsl.target import A5, Target

if TYPE_CHECKING:
    from hfusion_xdsl.checking.variables import Assignment
    from hfusion_xdsl.execution.a5 import Statistics, Trace

_MAX_REMARKS = 10


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The outcome of `run` or `check_rewrite`. `str()` gives what `hfusion run` prints."""

    function: str
    level: Level
    module: ModuleOp
    """The module that ran."""
    inputs: dict[str, Array]
    outputs: dict[str, Array]
    """`result0`, `result1`, ..., then each memref argument."""
    reference: Level | None = None
    """The level of the run that this one was compared with, if there was one."""
    mismatch: Mismatch | None = None
    exact: bool = True
    """False if the outputs match only within the tolerance, or not at all."""
    statistics: "Statistics | None" = None
    """The simulator's counts and modelled cycles, at level `a5`."""
    trace: "Trace | None" = None
    """The simulator's trace, if it was asked for."""
    remarks: list[Diagnostic] = field(default_factory=list[Diagnostic])
    target: Target = A5
    """The machine that the module was compiled for and simulated on."""
    printed: list[str] = field(default_factory=list[str])
    """What each print wrote at this level, in order."""
    names: dict[str, str] = field(default_factory=dict[str, str])
    """By key, what the kernel's source calls each argument."""
    sample: tuple[int, int] | None = None
    """If only some programs ran at this level: how many, and of how many. The verdict and the
    statistics are then theirs, and the outputs are the reference's."""
    unwritten: dict[str, int] = field(default_factory=dict[str, int])
    """By key, for each argument that a launch wrote to: how many of its elements it did not."""
    replay: "Callable[[str, int | Sequence[int]], list[Assignment] | None] | None" = None
    """What `values` calls. It gives `None` if there is no such variable."""

    def values(self, name: str, program: int | Sequence[int] = 0) -> "list[Assignment]":
        """Each value that a variable of a launched kernel was given in one program, in order."""
        if self.replay is None:
            raise CompileError("only the report of a launch that ran knows the kernel's variables")
        if (found := self.replay(name, program)) is None:
            raise CompileError(f"{self.function} gives no tensor or scalar the name '{name}'")
        return found

    @property
    def compared(self) -> bool:
        """Whether there was another run to compare with. If not, `matches` and `exact` are true."""
        return self.reference is not None

    @property
    def matches(self) -> bool:
        return self.mismatch is None

    def __bool__(self) -> bool:
        return self.matches

    def __repr__(self) -> str:
        rows = self.lines()
        width = max(len(label) for label, _ in rows)
        return "\n".join([self.headline(), *(f"  {label:{width}}  {text}" for label, text in rows)])

    def _repr_html_(self) -> str:
        return summary(self).html()

    def headline(self) -> str:
        part = ", on a sample of {} of {} programs".format(*self.sample) if self.sample else ""
        return f"@{self.function} at level {self.level}{part}: {self._verdict()}"

    def lines(self) -> list[tuple[str, str]]:
        """A label and a text for each line below the headline."""
        named = ((self.names.get(key, key), array) for key, array in self.outputs.items())
        outputs = (f"{name} {show_shape(array.shape)} {array.dtype}" for name, array in named)
        rows = [("outputs", ", ".join(outputs) or "none")]
        if self.unwritten:
            counts = (
                f"{self.names.get(key, key)} {count:,} of {self.outputs[key].size:,}"
                for key, count in self.unwritten.items()
            )
            rows.append(("unwritten", ", ".join(counts)))
        if self.statistics is not None:
            rows += self.statistics.lines()
        return rows

    def _verdict(self) -> str:
        if not self.compared:
            is_clean = all(each.severity != "warning" for each in self.remarks)
            return f"ran {'clean' if is_clean else 'with warnings'}, but nothing was compared"
        other = "the original" if self.reference == self.level else f"level {self.reference}"
        if self.mismatch is not None:
            return f"differs from {other}: {self.mismatch}"
        return f"matches {other} {'bit for bit' if self.exact else 'within tolerance'}"


def summary(report: Report) -> Figure:
    sign, kind = ("✓", "good") if report.matches else ("✗", "bad")
    if not report.compared:
        sign, kind = "○", ""
    rows = (tag("tr", tag("th", label), tag("td", text)) for label, text in report.lines())
    title = tag("div", f"{sign} {report.headline()}", cls=f"title {kind}".strip())
    return Figure("", join(title, tag("table", rows), remarks_of(report)))


def remarks_of(report: Report) -> Html:
    hidden = len(report.remarks) - _MAX_REMARKS
    cut = note(f"Cut: the report has {hidden} more in .remarks.") if hidden > 0 else ""
    return join(map(diagnostic, report.remarks[:_MAX_REMARKS]), cut)
