"""`kernel[grid](...)`: specializes, compiles, runs, and writes the arrays."""

import inspect
import math
import operator
import os
from collections.abc import Callable, Generator, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import cache, partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar

from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl.checking.report import Report
from hfusion_xdsl.checking.runner import Executable, as_grid
from hfusion_xdsl.checking.variables import Assignment, assignments
from hfusion_xdsl.diagnostics import CompileError, Diagnostic
from hfusion_xdsl.dialects import tt
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.levels import Level
from hfusion_xdsl.target import A5, Target, record_target
from hfusion_xdsl.text import to_mlir

from ..function import trace_kernel
from ..rewrite import Traceable
from ..tracing import fail, is_tracing
from . import capacity
from .arguments import Arguments, KernelParam
from .arrays import EXPOSED, MockTensor, element_type, exposed_pointers, write_back
from .fingerprints import fingerprint
from .messages import Messages, distinct
from .options import (
    SETTINGS,
    as_target,
    asks_for_simt,
    current_level,
    current_sample,
    split_options,
)

if TYPE_CHECKING:
    from hfusion_xdsl.execution.a5 import Trace


class KernelInterface:
    """What can be launched: a kernel, or one under a decorator such as `autotune`."""

    def run(self, /, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> Any:
        raise NotImplementedError

    def __getitem__(self, grid: Any) -> Callable[..., Any]:
        return partial(self.run, grid=grid, warmup=False)

    def __class_getitem__(cls, item: object) -> type:
        return cls

    def warmup(self, /, *args: Any, grid: Any = None, **kwargs: Any) -> Any:
        """Compile, and run nothing. A type of torch's may stand for an array."""
        is_torch_type = [type(each).__module__ == "torch" and element_type(each) for each in args]
        mocked = (MockTensor(each) if mock else each for each, mock in zip(args, is_torch_type))
        return self.run(*mocked, grid=grid, warmup=True, **kwargs)


class Code(Mapping[str, str]):
    """The text of a kernel at each level. A level is compiled when it is first asked for."""

    _LEVELS: ClassVar[dict[str, Level]] = {"ttir": "tensor", "loops": "loops", "a5": "a5"}

    def __init__(self, executable: Executable):
        self._executable = executable

    def __getitem__(self, key: str) -> str:
        return to_mlir(self._executable.at(self._LEVELS[key]))

    def __contains__(self, key: object) -> bool:
        return key in self._LEVELS

    def __iter__(self) -> Iterator[str]:
        return iter(self._LEVELS)

    def __len__(self) -> int:
        return len(self._LEVELS)


@dataclass(eq=False, repr=False)
class Launch:
    """What a launch returns. `launch[grid](...)` launches it again, with the same constexprs."""

    launcher: "Launcher"
    executable: Executable
    constants: dict[str, Any]
    options: dict[str, Any]
    grid: tuple[int, ...] = ()
    report: Report | None = None
    """`None` after `warmup`."""
    fits: bool = True
    """Whether the tiles fit in UB as they are written."""

    # What Triton's compiled kernels say of a GPU's registers.
    n_regs = n_spills = 0

    @property
    def name(self) -> str:
        return self.executable.signature.name

    @property
    def asm(self) -> Code:
        return Code(self.executable)

    @property
    def cycles(self) -> float | None:
        """Modelled, on the slowest core. There are none below the level `a5`.

        After a sample it is an estimate, in which each program takes the sample's mean.
        """
        if self.report is None or (statistics := self.report.statistics) is None:
            return None
        if self.report.sample is None:
            return statistics.cycles.total
        count, total = self.report.sample
        mean = sum(core.total for core in statistics.cores.values()) / count
        return mean * math.ceil(total / statistics.target.vector_cores)

    @property
    def metadata(self) -> SimpleNamespace:
        defaults = {"name": self.name, "shared": 0, "num_warps": 4, "num_stages": 1, "num_ctas": 1}
        return SimpleNamespace(**defaults | self.options)

    def _init_handles(self) -> None:
        """Triton loads the binary here."""

    def __getitem__(self, grid: Any) -> Callable[..., "Launch"]:
        def again(*args: Any, stream: object = None) -> Launch:
            names = [param.name for param in self.launcher.params]
            if len(args) != len(names):
                names = [name for name in names if name not in self.constants]
            if len(args) > len(names):
                fail(f"{self.name} takes {len(names)} arguments besides its constexprs")
            given = dict(zip(names, args)) | self.constants
            return self.launcher.launch((), given | self.options, grid, warmup=False)

        return again

    def __repr__(self) -> str:
        return f"<{self.name}, compiled>" if self.report is None else repr(self.report)

    def _repr_html_(self) -> str | None:
        return None if self.report is None else self.report._repr_html_()  # pyright: ignore[reportPrivateUsage]


@dataclass
class Observers:
    """Who is told of each launch that has run."""

    listeners: list[Callable[[Launch], None]] = field(default_factory=lambda: [])
    trace: "Callable[[Launcher], bool | Trace]" = lambda launcher: False
    """What the simulator is to record of a kernel's next launch."""
    cycles: float = 0
    """Of all launches so far."""

    def tell(self, launch: Launch) -> None:
        self.cycles += launch.cycles or 0
        for listener in self.listeners:
            listener(launch)


OBSERVERS = Observers()
_is_trial = ContextVar("is_trial", default=False)
_remarks: ContextVar[Sequence[Diagnostic]] = ContextVar("launch_remarks", default=())


@contextmanager
def recording() -> Generator[list[Launch]]:
    """The launches that run in here."""
    launches: list[Launch] = []
    OBSERVERS.listeners.append(listener := launches.append)
    try:
        yield launches
    finally:
        OBSERVERS.listeners.remove(listener)


@contextmanager
def trial() -> Generator[None]:
    """Launches in here print nothing, and no observer hears of them."""
    token = _is_trial.set(True)
    try:
        yield
    finally:
        _is_trial.reset(token)


@contextmanager
def remarking(remarks: Sequence[Diagnostic]) -> Generator[None]:
    """A launch in here that succeeds has these in its report too."""
    token = _remarks.set(remarks)
    try:
        yield
    finally:
        _remarks.reset(token)


def _sizes(grid: Any, arguments: Mapping[str, Any]) -> tuple[int, ...]:
    grid = grid(dict(arguments)) if callable(grid) else grid
    try:
        sizes = tuple(map(operator.index, grid))
    except TypeError:
        sizes = ()
    if not 1 <= len(sizes) <= 3 or not all(0 <= size < 2**31 for size in sizes):
        fail(f"a grid is a tuple of one to three integers from 0 to 2**31 - 1, not {grid!r}")
    return sizes


def _replay(
    trace: Callable[..., ModuleOp],
    inputs: Mapping[str, Any],
    grid: Sequence[int],
    name: str,
    program: int | Sequence[int],
) -> list[Assignment] | None:
    new_meter = partial(Meter, SETTINGS.max_steps, SETTINGS.max_memory)
    return assignments(trace(watched=name), inputs, as_grid(grid), program, new_meter)


class Launcher:
    """Launches one kernel, and keeps the code that it has made for it."""

    def __init__(self, function: Traceable, params: list[KernelParam], debug: bool):
        self.function, self.params, self._debug = function, params, debug
        self.name: str = function.fn.__name__
        self.cache: dict[Hashable, Executable] = {}
        self._signature = inspect.signature(function.fn)
        self._messages = Messages()
        self._needs = cache(capacity.need)
        self._overflows: dict[Executable, Diagnostic] = {}

    def launch(
        self, args: tuple[Any, ...], kwargs: Mapping[str, Any], grid: Any, warmup: bool
    ) -> Launch:
        if is_tracing():
            fail(f"a kernel cannot launch another: call {self.name}(...) without a grid")
        own, options = split_options(self.name, list(self._signature.parameters), kwargs)
        values, level = self._bind(args, own), current_level()
        sizes = () if warmup else _sizes(grid, values)
        arguments = Arguments(self.params, values)
        target = as_target(options.get("target")) or SETTINGS.target
        debug = options.get("debug", self._debug) or os.environ.get("TRITON_DEBUG") == "1"
        executable = self._executable(arguments, target, bool(debug))
        if EXPOSED and any(isinstance(op, tt.IntToPtrOp) for op in executable.at("tensor").walk()):
            arguments = Arguments(self.params, values, exposed_pointers(arguments.allocations))
            executable = self._executable(arguments, target, bool(debug))
        constants = {param.name: values[param.name] for param in self.params if param.is_constexpr}
        launch = Launch(self, executable, constants, options, sizes)
        if asks_for_simt(options):
            message = "SIMT is not modelled, so this kernel is compiled for the vector unit"
            self._show_once(Diagnostic("remark", message, executable.signature.function))
        else:
            launch.fits = self._needs(executable.module) <= target.ub_bytes
        if not launch.fits and not _is_trial.get():
            if executable not in self._overflows:
                trace = partial(trace_kernel, self.function, debug=bool(debug))
                self._overflows[executable] = capacity.overflow(
                    executable.module, arguments.parameters, trace, target.ub_bytes
                )
            self._show_once(self._overflows[executable])
        if warmup:
            executable.at(level)
        elif 0 in sizes:
            launch.report = Report(launch.name, level, executable.at(level), {}, {}, target=target)
        else:
            report = self._run(executable, arguments, level, sizes)
            trace = partial(trace_kernel, self.function, arguments.parameters, debug=bool(debug))
            launch.report = replace(report, replay=partial(_replay, trace, report.inputs, sizes))
            if not _is_trial.get():
                OBSERVERS.tell(launch)
        return launch

    def _show_once(self, diagnostic: Diagnostic) -> None:
        if not _is_trial.get():
            self._messages.give(diagnostic)

    def _bind(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        for each in self._signature.parameters.values():
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                fail(f"{self.name} takes {each}, but each argument of a launch needs a name")
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            fail(f"in this launch of {self.name}: {error}")
        bound.apply_defaults()
        return bound.arguments

    def _executable(self, arguments: Arguments, target: Target, debug: bool) -> Executable:
        """Without a fingerprint, it is traced each time, and its text tells whether it is new."""

        def traced() -> ModuleOp:
            module = trace_kernel(self.function, arguments.parameters, debug=debug)
            if target != A5:
                record_target(module, target)
            return module

        key = fingerprint((self.function.fn, arguments.parameters, debug))
        module = traced() if key is None else None
        key = (key if module is None else to_mlir(module), target)
        if key not in self.cache:
            self.cache[key] = Executable(module or traced())
        return self.cache[key]

    def _run(
        self, executable: Executable, arguments: Arguments, level: Level, grid: tuple[int, ...]
    ) -> Report:
        try:
            report = executable.run(
                arguments.inputs(),
                level,
                grid=grid,
                trace=not _is_trial.get() and OBSERVERS.trace(self),
                progress=SETTINGS.progress,
                echo=not _is_trial.get(),
                sample=current_sample(),
                max_steps=SETTINGS.max_steps,
                max_memory=SETTINGS.max_memory,
            )
        except CompileError as error:
            if isinstance(error.diagnostic.op, tt.LoadOp | tt.StoreOp | tt.AtomicOperation):
                for note in (note for each in arguments.allocations for note in each.notes()):
                    error.add_note(note)
            raise
        overflow = [self._overflows[executable]] if executable in self._overflows else []
        report.remarks[:] = [*_remarks.get(), *overflow, *distinct(report.remarks)]
        for each in report.remarks:
            self._show_once(each)
        if not report.matches:
            message = f"the code at level {level} differs from the reference: {report.mismatch}"
            raise CompileError(message, executable.signature.function)
        # The run worked on copies. The report needs its own, as the arrays are about to change.
        report = replace(report, inputs={key: each.copy() for key, each in report.inputs.items()})
        keys = [parameter.key for parameter in executable.signature.inputs]
        write_back((each, report.outputs[keys[at]]) for each, at in arguments.allocations.items())
        return report
