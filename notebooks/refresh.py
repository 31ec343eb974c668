"""Run notebooks and save them with their outputs: those named, or all in this folder."""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    # Times and the Python version would make every refresh a change.
    NotebookClient(notebook, record_timing=False, coalesce_streams=True).execute()
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for each in sys.argv[1:] or sorted(Path(__file__).parent.glob("*.ipynb")):
        refresh(each)
