"""`%load_ext hfusion_xdsl`: the `%%hfusion` magic, and the display of modules."""

import argparse
import shlex
from typing import Any, NoReturn

from IPython.core.error import UsageError
from IPython.core.magic import no_var_expand  # pyright: ignore[reportUnknownVariableType]
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import RewritePattern

from hfusion_xdsl import driver, text
from hfusion_xdsl.html.highlight import MAX_LINES, ir_lines
from hfusion_xdsl.language.kernel import CompiledKernel
from hfusion_xdsl.levels import level_of
from hfusion_xdsl.listing import listing
from hfusion_xdsl.notebook.modules import module_html

_USAGE = "%%hfusion [NAME] [-p PIPELINE]... [--to loops|a5] [-q]"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\nusage: {_USAGE}")


def _options(line: str) -> argparse.Namespace:
    parser = _Parser(add_help=False)
    parser.add_argument("name", nargs="?")
    parser.add_argument("-p", "--passes", action="append", default=[])
    parser.add_argument("--to", choices=("loops", "a5"))
    parser.add_argument("-q", "--quiet", action="store_true")
    try:
        options = parser.parse_args(shlex.split(line))
    except ValueError as error:
        parser.error(str(error).lower())
    if options.name is not None and not options.name.isidentifier():
        parser.error(f"'{options.name}' is no name for a variable")
    return options


def _pipeline(word: str, variables: dict[str, Any]) -> driver.Pipeline:
    """What a variable of that name holds, if that is a pipeline. Else the word is its text."""
    found: Any = variables.get(word)
    if isinstance(found, type) and issubclass(found, ModulePass | RewritePattern):
        return found()
    is_pipeline = isinstance(found, ModulePass | RewritePattern | str | list | tuple)
    return variables[word] if is_pipeline else word


def _plain(shown: ModuleOp | CompiledKernel, printer: Any, cycle: bool) -> None:
    """The text beside the HTML. It has no locations either, which would name a cell's file."""
    module = shown if isinstance(shown, ModuleOp) else shown.tensor
    lines = str(listing(module)).splitlines() if level_of(module) == "a5" else ir_lines(module)
    printer.text("\n".join(lines[:MAX_LINES] + ["…"] * (len(lines) > MAX_LINES)))


def load(shell: Any) -> None:
    def hfusion(line: str, cell: str) -> ModuleOp | None:
        """%%hfusion [NAME] [-p PIPELINE]... [--to loops|a5] [-q]

        Parse the cell's IR, apply each PIPELINE, lower it to a level, bind the module to NAME,
        and show it unless -q is given. A PIPELINE is text as for `xdsl-opt -p`, or a variable that
        holds a pass, a rewrite pattern or a list of them.
        """
        options = _options(line)
        # The magic's own line is the cell's first.
        module = text.parse(f"\n{cell}", "<cell>")
        for word in options.passes:
            driver.transform(module, _pipeline(word, shell.user_ns))
        if options.to is not None:
            driver.lower(module, options.to, cores=1)
        if options.name is not None:
            shell.user_ns[options.name] = module
        return None if options.quiet else module

    shell.register_magic_function(no_var_expand(hfusion), "cell")
    formatters = shell.display_formatter.formatters
    formatters["text/html"].for_type(ModuleOp, module_html)
    for kind in (ModuleOp, CompiledKernel):
        formatters["text/plain"].for_type(kind, _plain)
