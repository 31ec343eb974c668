"""Carries `hfusion python` into the workers of pytest-xdist, and brings their counts back."""

import json
import os
from argparse import Namespace
from dataclasses import astuple
from typing import Any

import pytest

from hfusion_xdsl.cli.python import OPTIONS_VARIABLE, Command
from hfusion_xdsl.html.markup import Figure, Html
from hfusion_xdsl.language.shim.session import Tally

_KEY = "hfusion"


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    if Command.current is None and OPTIONS_VARIABLE in os.environ:
        Command(Namespace(**json.loads(os.environ[OPTIONS_VARIABLE])))


def pytest_configure(config: pytest.Config) -> None:
    if hasattr(config, "workerinput") and Command.current is not None:
        Command.current.filter_warnings()  # pytest has undone those of the hook above.


def pytest_sessionfinish(session: pytest.Session) -> None:
    output: Any = getattr(session.config, "workeroutput", None)
    if output is not None and (command := Command.current) is not None:
        tallies = {place: astuple(tally) for place, tally in command.session.kernels.items()}
        figures = {} if command.pages is None else command.pages.figures()
        pages = {at: [(f.title, str(f.body)) for f in each] for at, each in figures.items()}
        output[_KEY] = tallies, pages, command.shown.by_kernel()


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    if (command := Command.current) is None:
        return
    tallies, pages, shown = getattr(node, "workeroutput", {}).get(_KEY, ({}, {}, {}))
    for place, lines in shown.items():
        command.shown.adopt(place, lines)
    for place, fields in tallies.items():
        command.session.add(place, Tally(*fields))
    if command.pages is not None:
        for place, figures in pages.items():
            command.pages.adopt(place, [Figure(title, Html(body)) for title, body in figures])
