"""How a module displays itself, in Jupyter and in marimo."""

from typing import Any, Literal

from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl.html.highlight import ir_block, ir_lines
from hfusion_xdsl.html.markup import Figure, join, tag
from hfusion_xdsl.levels import level_of
from hfusion_xdsl.listing import listing


def module_html(module: ModuleOp) -> str:
    """The IR. At level `a5` it is folded away, below the listing."""
    body = ir_block(ir_lines(module))
    if level_of(module) == "a5":
        body = join(listing(module).block(), tag("details", tag("summary", "The IR"), body))
    return Figure("", body).html()


def register_with_marimo() -> None:
    """`ModuleOp` is xDSL's class, so its display goes in marimo's table of formatters.

    That table has no public name. Should it move, modules show as text, as they would without this.
    """
    try:
        from marimo._output.formatting import opinionated_formatter
    except ImportError:
        return

    def show(module: Any) -> tuple[Literal["text/html"], str]:
        return "text/html", module_html(module)

    opinionated_formatter(ModuleOp)(show)
