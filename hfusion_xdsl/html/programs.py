"""How a kernel displays itself, before and after it is compiled."""

import inspect
from collections.abc import Callable
from textwrap import dedent

from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl.html.highlight import ir_block, ir_lines, python_block
from hfusion_xdsl.html.markup import Figure, join, note


def ir_html(module: ModuleOp) -> str:
    return Figure("", ir_block(ir_lines(module))).html()


def kernel_html(function: Callable[..., object]) -> str:
    """A kernel has no IR until it has arguments, so this is its Python."""
    try:
        source = dedent(inspect.getsource(function))
    except OSError:
        source = f"def {function.__name__}{inspect.signature(function)}: ..."
    return Figure("", join(python_block(source), note(".compile(...) gives its IR."))).html()
