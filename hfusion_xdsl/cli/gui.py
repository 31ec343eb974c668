"""`hfusion gui`: xDSL's pipeline explorer, with our dialects, passes and syntax."""

import sys
from importlib.util import find_spec

from hfusion_xdsl import driver, text
from hfusion_xdsl.diagnostics import CompileError


def run(file: str | None, pipeline: str = "") -> int:
    """Open a file, or else a small example, with a pipeline already applied."""
    if not all(map(find_spec, ("textual", "pyclip"))):
        raise CompileError("hfusion gui needs the gui extra: pip install 'hfusion-xdsl[gui]'")
    if file == "-":
        raise CompileError("hfusion gui reads keys from standard input, so it needs a file")
    source = None if file is None else text.read_source(file)
    passes = tuple(driver.passes_of(pipeline))
    if not sys.stdin.isatty():
        raise CompileError("hfusion gui needs a terminal")
    from hfusion_xdsl.cli.gui_app import App

    app = App(file, source, passes)
    app.run()
    return app.return_code or 0
