"""The page that `hfusion run --report` writes."""

from collections.abc import Callable, Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl import driver
from hfusion_xdsl.checking.report import Report, summary
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.execution.a5 import Trace
from hfusion_xdsl.html.highlight import diagnostic, ir_block, ir_lines
from hfusion_xdsl.html.markup import Figure, write_page
from hfusion_xdsl.levels import level_of
from hfusion_xdsl.notebook.charts import show_timeline, show_ub
from hfusion_xdsl.notebook.explorer import explorer
from hfusion_xdsl.notebook.lowering import show_passes
from hfusion_xdsl.notebook.programs import new_trace
from hfusion_xdsl.notebook.registers import show_registers
from hfusion_xdsl.notebook.sources import show_sources
from hfusion_xdsl.notebook.subviews import show_subviews, user_views


class Page:
    """Each view that applies, for each run of one command."""

    def __init__(self, title: str, grid: Sequence[int], cores: int):
        self._title, self._grid, self._cores = title, grid, cores
        self.figures: list[Figure] = []

    def trace(self) -> Trace:
        """What to give the next run."""
        return new_trace()

    def add(self, module: ModuleOp, report: Report) -> None:
        self.figures += self._views(module, report)

    def save(self, path: str) -> None:
        write_page(path, self._title, self.figures)

    def _views(self, module: ModuleOp, report: Report) -> Iterator[Figure]:
        def rerun(show: Callable[..., Figure]) -> Figure:
            try:
                return show(module, report.inputs, grid=self._grid, function=report.function)
            except CompileError as error:
                return Figure("A view is left out", diagnostic(error.diagnostic))

        yield summary(report)
        if report.trace is not None:
            yield explorer(module, report)
            yield from (show(report) for show in (show_timeline, show_ub, show_registers))
        yield rerun(show_sources)
        if user_views(module):
            yield rerun(show_subviews)
        if (own := level_of(module)) != report.level:
            yield show_passes(module, driver.lowering(own, report.level, self._cores, module))
        yield Figure(f"The code at level {report.level}", ir_block(ir_lines(report.module)))
