"""Run notebooks and save them with their outputs: those named, or all in this folder."""

import re
import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

# Messages name a cell by a temporary file, which differs from run to run.
CELL_FILE = re.compile(r"([\w/.-]*/ipykernel_\d+/)?\b\d+\.py(?=:\d)")


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    # Times and the Python version would make every refresh a change.
    NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute()
    notebook.metadata.language_info = {"name": "python"}
    Path(path).write_text(CELL_FILE.sub("cell", nbformat.writes(notebook)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for each in sys.argv[1:] or sorted(Path(__file__).parent.glob("*.ipynb")):
        refresh(each)
