"""What `hfusion python` does."""

import json
import linecache
import os
import pkgutil
import re
import runpy
import sys
import traceback
import warnings
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

from hfusion_xdsl.cli.exits import wants_traceback
from hfusion_xdsl.cli.kernel_pages import KernelPages
from hfusion_xdsl.cli.shown_values import ShownValues
from hfusion_xdsl.diagnostics import CompileError, KernelWarning
from hfusion_xdsl.language import simulate_npu
from hfusion_xdsl.language.runtime.launch import OBSERVERS, Launch
from hfusion_xdsl.language.runtime.options import SETTINGS
from hfusion_xdsl.language.shim.session import Place, place_of
from hfusion_xdsl.target import read_target
from hfusion_xdsl.vendor import tools

OPTIONS_VARIABLE = "HFUSION_PYTHON_OPTIONS"
"""Tells the workers of pytest-xdist how to start."""
_PLUGIN = "hfusion_xdsl.cli.pytest_plugin"
_USAGE_ERROR = 2
_ACTIONS = ("default", "always", "ignore", "module", "once", "error")


def _add_filter(option: str) -> None:
    """`action:message:category:module:line`, as Python's own `-W` reads it."""
    fields = [field.strip() for field in option.split(":", 4)]
    start, message, name, module, line = fields + [""] * (5 - len(fields))
    try:
        action: Any = next(each for each in _ACTIONS if each.startswith(start))
        category = pkgutil.resolve_name(name if "." in name else f"builtins.{name or 'Warning'}")
        module = module and re.escape(module) + r"\Z"
        warnings.filterwarnings(action, re.escape(message), category, module, int(line or 0))
    except (StopIteration, ImportError, AttributeError, ValueError, TypeError, AssertionError):
        raise CompileError(f"-W takes a filter such as 'error', not '{option}'") from None


def _flush_output() -> None:
    """Put what the script printed before what follows on standard error, even in a pipe."""
    with suppress(AttributeError, OSError, ValueError):  # It may have no output, or a closed one.
        sys.stdout.flush()


class Command:
    """The stand-ins, set up as the options say. A process has at most one."""

    current: "Command | None" = None

    def __init__(self, options: Namespace):
        if options.vendor:
            tools.require(tools.COMPILER, tools.TRITON)
        target = None if options.target is None else read_target(options.target)
        first = self._first_launches = dict[Place, Launch]()
        self.pages = None if options.report is None else KernelPages(options.report, first)
        self.shown = ShownValues(options.show or (), first)
        if options.show or self.pages is not None:
            OBSERVERS.listeners.append(self._keep)
        self.session = simulate_npu(options.level, target)
        self.session.asks_vendor = options.vendor
        SETTINGS.progress = True
        for limit in ("max_steps", "max_memory"):
            if (value := getattr(options, limit)) is not None:
                setattr(SETTINGS, limit, value)
        self._filters: list[str] = options.filters or []
        self.filter_warnings()
        Command.current = self

    def _keep(self, launch: Launch) -> None:
        self._first_launches.setdefault(place_of(launch.launcher), launch)

    def filter_warnings(self) -> None:
        for option in self._filters:
            _add_filter(option)

    def finish(self) -> None:
        _flush_output()
        for line in [*self.shown.lines(), *self.session.lines()]:
            print(f"hfusion: {line}", file=sys.stderr)
        if self.pages is not None:
            self.pages.save()


def _hand_on(options: Namespace) -> None:
    paths = {key: getattr(options, key) for key in ("target", "report")}
    absolute = {key: os.path.abspath(path) for key, path in paths.items() if path}
    os.environ[OPTIONS_VARIABLE] = json.dumps(vars(options) | absolute)
    plugins = [*filter(None, os.environ.get("PYTEST_PLUGINS", "").split(",")), _PLUGIN]
    os.environ["PYTEST_PLUGINS"] = ",".join(dict.fromkeys(plugins))


def _run_source(source: str | bytes, file: str, **variables: Any) -> None:
    if isinstance(source, str):  # The tracer reads a kernel's source from here.
        linecache.cache[file] = len(source), None, source.splitlines(keepends=True), file
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(variables)
    exec(compile(source, file, "exec", dont_inherit=True), vars(main))


def _search_first(folder: str) -> None:
    if not sys.flags.safe_path:
        sys.path[0] = folder  # In the place of the folder of `hfusion` itself.


def _run_program(program: Sequence[str]) -> None:
    match program:
        case ["-m", module, *arguments]:
            sys.argv = ["-m", *arguments]
            _search_first(os.getcwd())
            runpy.run_module(module, run_name="__main__", alter_sys=True)
        case ["-c", code, *arguments]:
            sys.argv = ["-c", *arguments]
            _search_first("")
            _run_source(code, "<command>")
        case ["-", *_]:
            sys.argv = list(program)
            _search_first("")
            _run_source(sys.stdin.read(), "<stdin>")
        case _:
            sys.argv, path = list(program), Path(program[0]).absolute()
            _search_first(str(path.resolve().parent))
            if path.is_dir():
                runpy.run_path(str(path), run_name="__main__")
            else:
                _run_source(path.read_bytes(), str(path), __file__=str(path))


def _is_ours(entry: TracebackType) -> bool:
    package = str(entry.tb_frame.f_globals.get("__name__")).partition(".")[0]
    return package in ("runpy", "hfusion_xdsl")


def _show(error: Exception) -> None:
    """As Python would, without the frames that led to the script, or into the compiler."""
    _flush_output()
    entry = error.__traceback__
    while entry is not None and _is_ours(entry):
        entry = entry.tb_next
    if not isinstance(error, CompileError | KernelWarning) or wants_traceback():
        sys.excepthook(type(error), error.with_traceback(entry), entry)
        return
    if entry is not None:
        print("Traceback (most recent call last):", file=sys.stderr)
    while entry is not None and not _is_ours(entry):
        traceback.print_tb(entry, limit=1)
        entry = entry.tb_next
    text = error if isinstance(error, CompileError) else f"KernelWarning: {error}"
    print(text, *getattr(error, "__notes__", ()), sep="\n", file=sys.stderr)


def run(options: Namespace, program: Sequence[str]) -> int:
    """`SystemExit` passes through, so that the status is the script's."""
    if program[0] not in ("-", "-m", "-c") and not os.path.exists(program[0]):
        print(f"error: cannot read '{program[0]}': there is no such file", file=sys.stderr)
        return _USAGE_ERROR
    try:
        command = Command(options)
        _hand_on(options)
        try:
            _run_program(program)
        except Exception as error:
            _show(error)
            return 1
        finally:
            command.finish()
    except CompileError as error:
        print(error, file=sys.stderr)
        return 1
    return 0
