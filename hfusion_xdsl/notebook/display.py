"""How modules, kernels and reports display themselves."""

import inspect
from textwrap import dedent

from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl.checking.report import Report
from hfusion_xdsl.html.highlight import diagnostic, ir_lines, listing, python_listing
from hfusion_xdsl.html.markup import Figure, join, note, tag
from hfusion_xdsl.language.kernel import Kernel

_MAX_REMARKS = 10


def module_html(module: ModuleOp) -> str:
    return Figure("", listing(ir_lines(module))).html()


def kernel_html(kernel: Kernel) -> str:
    """A kernel has no IR until it has arguments, so this is its Python."""
    try:
        source = dedent(inspect.getsource(kernel.fn))
    except OSError:
        source = repr(kernel)
    return Figure("", join(python_listing(source), note(".compile(...) gives its IR."))).html()


def summary(report: Report) -> Figure:
    sign, kind = ("✓", "good") if report.matches else ("✗", "bad")
    if not report.compared:
        sign, kind = "○", ""
    rows = (tag("tr", tag("th", label), tag("td", text)) for label, text in report.lines())
    hidden = len(report.remarks) - _MAX_REMARKS
    body = join(
        tag("div", f"{sign} {report.headline()}", cls=f"title {kind}".strip()),
        tag("table", rows),
        map(diagnostic, report.remarks[:_MAX_REMARKS]),
        note(f"Cut: .remarks has {hidden} more.") if hidden > 0 else "",
    )
    return Figure("", body)
