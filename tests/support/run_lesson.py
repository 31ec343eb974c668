"""Runs a notebook in IPython, and prints the kinds of output of each code cell, as JSON.

Starting a Jupyter kernel would take longer than most lessons do.
"""

import json
import sys
from pathlib import Path

from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from IPython.utils.capture import capture_output
from traitlets.config import Config


class DisplayResult(DisplayHook):
    """Shows a cell's last value as a notebook does, and not as text alone."""

    def __call__(self, result=None):
        if result is not None:
            display(result)


def kinds_of_output(shell, source):
    with capture_output() as captured:
        result = shell.run_cell(source, store_history=True)
    result.raise_error()
    streams = [name for name in ("stdout", "stderr") if getattr(captured, name)]
    return sorted({*streams, *(kind for output in captured.outputs for kind in output.data)})


if __name__ == "__main__":
    cells = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["cells"]
    config = Config(HistoryManager={"enabled": False})
    ipython = InteractiveShell.instance(config=config, displayhook_class=DisplayResult)
    sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    print(json.dumps([kinds_of_output(ipython, source) for source in sources]))
