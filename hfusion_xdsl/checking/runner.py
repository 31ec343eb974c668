"""Runs a program before and after it is changed, and compares the two."""

import math
import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl import driver, text
from hfusion_xdsl.checking.comparison import Comparison, Mismatch
from hfusion_xdsl.checking.inputs import Inputs, checked_inputs
from hfusion_xdsl.checking.nudged import nudged_runs
from hfusion_xdsl.checking.progress import showing_progress
from hfusion_xdsl.checking.report import Report
from hfusion_xdsl.checking.sanitized import Sanitized, run_sanitized
from hfusion_xdsl.checking.seeding import Seeder
from hfusion_xdsl.checking.shifted import shifted_runs
from hfusion_xdsl.diagnostics import CompileError, Diagnostic, collect_remarks, remark
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.execution.engine.closures import Engine
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.limits import MAX_MEMORY, MAX_STEPS, Meter
from hfusion_xdsl.execution.engine.signature import Signature, entry_names, find_entry
from hfusion_xdsl.execution.launch import Grid, extended, launch
from hfusion_xdsl.execution.reference import Reference
from hfusion_xdsl.execution.sanitizer.accesses import Sanitizer
from hfusion_xdsl.execution.sanitizer.plan import Plan
from hfusion_xdsl.levels import Level, level_of
from hfusion_xdsl.target import Target, target_of

if TYPE_CHECKING:
    from hfusion_xdsl.execution.a5 import Trace


@dataclass(frozen=True)
class _Runner:
    """The settings that the runs of one comparison share."""

    grid: Grid
    max_steps: int = MAX_STEPS
    max_memory: int = MAX_MEMORY
    trace: "bool | Trace" = False
    progress: bool = False
    programs: Sequence[int] | None = None
    """Those of the grid that run, if not all do."""

    def meter(self) -> Meter:
        return Meter(self.max_steps, self.max_memory)

    def launch(
        self, engine: Engine, level: Level, signature: Signature, inputs: dict[str, Array]
    ) -> dict[str, Array]:
        with showing_progress(level, engine) if self.progress else nullcontext():
            return launch(engine, signature, inputs, self.grid, self.programs)

    def once(
        self,
        module: ModuleOp,
        level: Level,
        name: str,
        inputs: dict[str, Array],
        *,
        seeded: bool = False,
        echo: bool = False,
    ) -> Report:
        engine: Engine
        if level == "a5":
            from hfusion_xdsl.execution.a5 import Simulator

            engine = Simulator(module, self.meter(), trace=self.trace)
        else:
            engine = Reference(module, self.meter())
        engine.echo = sys.stdout if echo else None
        with _on_seeded_inputs(engine.meter) if seeded else nullcontext():
            signature = find_entry(module, name)
            outputs = self.launch(engine, level, signature, inputs)
        statistics, trace = getattr(engine, "statistics", None), getattr(engine, "trace", None)
        report = Report(name, level, module, inputs, outputs, statistics=statistics, trace=trace)
        return replace(
            report, target=target_of(module), printed=engine.printed, names=signature.names
        )

    def against(self, before: Report, module: ModuleOp, level: Level) -> Report:
        """Run a changed module on the inputs of `before`."""
        after = self.once(module, level, before.function, before.inputs)
        signature = find_entry(before.module, before.function)
        # A tensor argument that became a memref is no output, but must still hold what it did.
        kept = {key: array for key, array in before.inputs.items() if key in after.outputs}
        outputs = {
            key: _like(array, before.outputs.get(key)) for key, array in after.outputs.items()
        }
        expected = before.outputs | {k: a for k, a in kept.items() if k not in before.outputs}
        rerun = partial(
            launch,
            signature=signature,
            inputs=before.inputs,
            grid=self.grid,
            programs=self.programs,
        )
        comparison = Comparison(
            before.module,
            signature,
            expected,
            lambda folds: shifted_runs(before.module, folds, self.meter, rerun),
            lambda errors: nudged_runs(before.module, errors, self.meter, rerun),
        )
        mismatch = comparison.first_mismatch(outputs)
        if mismatch is None and len(after.printed) != len(before.printed):
            mismatch = Mismatch(
                "the number of prints", (), len(after.printed), len(before.printed), 0
            )
        return replace(
            after,
            outputs={key: array for key, array in outputs.items() if key in before.outputs},
            reference=before.level,
            mismatch=mismatch,
            exact=mismatch is None and not comparison.used_tolerance,
        )

    def on_sample(self, whole: Report, module: ModuleOp, level: Level, count: int | None) -> Report:
        """As `against`, for `count` programs from the first to the last. The outputs are `whole`'s.

        With no `count`, or if those programs cannot run without the others, all are run.
        """
        total = math.prod(self.grid)
        locks = (isinstance(op, hivm.LockOperation) for op in module.walk())
        if not count or count >= total or any(locks):
            return self.against(whole, module, level)
        programs = [number * (total - 1) // max(count - 1, 1) for number in range(count)]
        some = replace(self, programs=programs)
        try:
            with collect_remarks():
                before = some.once(whole.module, whole.level, whole.function, whole.inputs)
        except CompileError:
            return self.against(whole, module, level)
        report = some.against(before, module, level)
        return replace(report, outputs=whole.outputs, printed=whole.printed, sample=(count, total))


def _like(array: Array, other: Array | None) -> Array:
    """Level a5 has no buffers of rank 0, and holds such a result in one of rank 1."""
    is_widened = other is not None and other.ndim == 0 and array.size == 1
    return array.reshape(()) if is_widened else array


def as_grid(grid: int | Sequence[int]) -> Grid:
    sizes = [int(size) for size in np.atleast_1d(grid)]
    if not 1 <= len(sizes) <= 3 or not all(0 < size < 2**31 for size in sizes):
        raise CompileError(f"a grid is one to three positive i32 sizes, not {sizes}")
    x, y, z = [*sizes, 1, 1][:3]
    return x, y, z


@contextmanager
def _on_seeded_inputs(meter: Meter) -> Generator[None]:
    """Say so in an error, unless it comes before the first step, when no input can be its cause."""
    try:
        yield
    except CompileError as error:
        if not meter.steps:
            raise
        raise extended(error, " (on seeded inputs)") from None


def run(
    module: driver.Program,
    inputs: Inputs | None = None,
    level: Level = "a5",
    *,
    grid: int | Sequence[int] = 1,
    cores: int = 1,
    target: Target | None = None,
    function: str | None = None,
    seed: int = 0,
    size: int | None = None,
    trace: "bool | Trace" = False,
    progress: bool = False,
    max_steps: int = MAX_STEPS,
    max_memory: int = MAX_MEMORY,
) -> Report:
    """Lower `module` to `level`, run it, and compare with a run at its own level.

    `inputs` are arrays by key (`arg0`, ...) or in order. Without them the run makes its own from
    `seed`, with `size` for each `?`. A fault raises `CompileError`; a mismatch is in the report.
    """
    module = driver.module_for(module, target)
    runner = _Runner(as_grid(grid), max_steps, max_memory, trace, progress)
    signature = find_entry(module, function)
    own = level_of(signature.function)
    pipeline = driver.lowering(own if own == "a5" else level_of(module), level, cores, module)
    with collect_remarks() as remarks:
        if own != "a5":
            for check in driver.passes_of("check-buffer-views"):
                check.apply(text.make_context(), module)
        if inputs is None:
            arrays = Seeder(module, signature, size, runner.meter()).inputs(seed)
        else:
            arrays = checked_inputs(signature, inputs)
        seeded = inputs is None and bool(arrays)
        report = runner.once(module, own, signature.name, arrays, seeded=seeded, echo=True)
        if level not in (own, "tensor"):
            report = runner.against(report, driver.transform(module.clone(), pipeline), level)
    return replace(report, remarks=remarks)


class Executable:
    """A function at the level `tensor` that is run many times. Each level is compiled once."""

    def __init__(self, module: ModuleOp):
        self.module = driver.module_of(module)
        self.signature = find_entry(module, None)
        self._levels: dict[Level, tuple[ModuleOp, list[Diagnostic]]] = {}

    def at(self, level: Level) -> ModuleOp:
        if level not in self._levels:
            module = self.module if level == "tensor" else self.module.clone()
            with collect_remarks() as remarks:
                driver.transform(module, driver.lowering("tensor", level, 1, module))
            self._levels[level] = module, remarks
        return self._levels[level][0]

    def run(
        self,
        inputs: Inputs,
        level: Level,
        *,
        grid: int | Sequence[int] = 1,
        trace: "bool | Trace" = False,
        progress: bool = False,
        echo: bool = True,
        sample: int | None = None,
        max_steps: int = MAX_STEPS,
        max_memory: int = MAX_MEMORY,
    ) -> Report:
        """As the function `run`. The report has the compiler's remarks each time.

        With `sample`, only so many programs run at `level`, and the outputs are the reference's.
        """
        runner = _Runner(as_grid(grid), max_steps, max_memory, trace, progress)
        arrays = checked_inputs(self.signature, inputs)
        with collect_remarks() as remarks:
            report, found = self._in_reference(runner, arrays, echo)
            lowered, unwritten = self.at(level), found.unwritten()
            if level != "tensor" and (access := found.engine.wild):
                message = f"the code at level {level} is not run, as some addresses here are wild"
                remark(f"{message}; the outputs are the reference's", access)
            elif level != "tensor":
                inputs, outputs = found.padded(arrays), found.padded(report.outputs)
                report = replace(report, inputs=inputs, outputs=outputs)
                report = runner.on_sample(report, lowered, level, sample)
                cut = {
                    key: report.outputs[key][: arrays[key].size] for key in found.engine.overruns
                }
                report = replace(report, inputs=arrays, outputs=report.outputs | cut)
        return replace(report, remarks=[*self._levels[level][1], *remarks], unwritten=unwritten)

    @cached_property
    def _plan(self) -> Plan:
        return Plan(self.signature.function)

    def _in_reference(
        self, runner: _Runner, inputs: dict[str, Array], echo: bool
    ) -> tuple[Report, Sanitized]:
        module, signature = self.at("tensor"), self.signature
        found = run_sanitized(
            partial(Sanitizer, module, runner.meter, signature, self._plan),
            partial(runner.launch, level="tensor", signature=signature, inputs=inputs),
            echo,
        )
        report = Report(signature.name, "tensor", module, inputs, found.outputs)
        printed, names = found.engine.printed, signature.names
        return replace(report, target=target_of(module), printed=printed, names=names), found

    def compare(
        self,
        other: ModuleOp,
        level: Level,
        inputs: Inputs,
        *,
        grid: int | Sequence[int] = 1,
        sample: int | None = None,
        max_steps: int = MAX_STEPS,
        max_memory: int = MAX_MEMORY,
    ) -> Report:
        """As `run`, with another compiler's code for the function, which is at `level`.

        An array that the function reads beyond stays padded in the report.
        """
        runner = _Runner(as_grid(grid), max_steps, max_memory)
        arrays = checked_inputs(self.signature, inputs)
        truth, found = self._in_reference(runner, arrays, echo=False)
        truth = replace(truth, inputs=found.padded(arrays), outputs=found.padded(truth.outputs))
        return runner.on_sample(truth, other, level, sample)


def check_rewrite(
    module: driver.Program,
    rewrite: driver.Pipeline,
    trials: int = 3,
    *,
    inputs: Inputs | None = None,
    grid: int | Sequence[int] = 1,
    target: Target | None = None,
    function: str | None = None,
    seed: int = 0,
    size: int | None = None,
) -> Report:
    """Check that a pass or pattern keeps a program's results, on `trials` sets of seeded inputs.

    Returns the report of the first run that differs, which is false, or else of the last run.
    """
    module, runner = driver.module_for(module, target), _Runner(as_grid(grid))
    if trials < 1:
        raise CompileError(f"the number of trials must be positive, not {trials}")
    with collect_remarks() as remarks:
        changed = driver.transform(module.clone(), rewrite)
    reports: list[Report] = []
    for name in [function] if function else entry_names(module):
        signature = find_entry(module, name)
        for arrays in _trials(module, signature, inputs, size, range(seed, seed + trials)):
            before = runner.once(module, level_of(module), signature.name, arrays)
            reports = [replace(runner.against(before, changed, level_of(changed)), remarks=remarks)]
            if not reports[0]:
                return reports[0]
    return reports[0]


def _trials(
    module: ModuleOp, signature: Signature, inputs: Inputs | None, size: int | None, seeds: range
) -> Iterator[dict[str, Array]]:
    if inputs is not None:
        yield checked_inputs(signature, inputs)
        return
    for seed in seeds:
        yield Seeder(module, signature, size, Meter()).inputs(seed)
