"""What a view may be given, and how to run it."""

from typing import Any, TypeAlias

from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl import driver
from hfusion_xdsl.checking import runner
from hfusion_xdsl.checking.inputs import Inputs, checked_inputs
from hfusion_xdsl.checking.report import Report
from hfusion_xdsl.checking.seeding import Seeder
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.execution.a5 import Trace
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.engine.signature import Signature, find_entry
from hfusion_xdsl.language.kernel import CompiledKernel
from hfusion_xdsl.target import Target

Program: TypeAlias = ModuleOp | str | CompiledKernel

_SNAPSHOTS = 4096


def module_of(program: Program, target: Target | None) -> ModuleOp:
    if isinstance(program, CompiledKernel):
        program = program.traced
    if not isinstance(program, ModuleOp | str):  # pyright: ignore[reportUnnecessaryIsInstance]
        kind = type(program).__name__
        raise CompileError(f"expected a module, its text or kernel.compile(...), not a {kind}")
    return driver.module_for(program, target)


def inputs_of(program: Program, inputs: Inputs | None) -> Inputs | None:
    return program.inputs if inputs is None and isinstance(program, CompiledKernel) else inputs


def prepare(
    program: Program,
    inputs: Inputs | None,
    function: str | None,
    size: int | None,
    target: Target | None,
) -> tuple[ModuleOp, Signature, dict[str, Array]]:
    """The module, the function to run, and the given or seeded arrays."""
    module = module_of(program, target)
    signature = find_entry(module, function)
    if (inputs := inputs_of(program, inputs)) is None:
        return module, signature, Seeder(module, signature, size, Meter()).inputs(0)
    return module, signature, checked_inputs(signature, inputs)


def new_trace() -> Trace:
    """A trace with room for the whole of a typical call of a vector function."""
    return Trace(max_snapshots=_SNAPSHOTS)


def report_as_given(
    report: Report, inputs: Inputs | None, target: Target | None, options: dict[str, Any]
) -> Report:
    if inputs is not None or target not in (None, report.target) or options:
        raise CompileError("a report has already run, so it takes no inputs or options")
    return report


def traced_run(
    program: Program | Report, inputs: Inputs | None, target: Target | None, options: dict[str, Any]
) -> tuple[Report, Trace]:
    """A report with its trace: the one that is given, or that of a new run at `a5`."""
    if not isinstance(program, Report):
        settings: dict[str, Any] = {"trace": new_trace(), **options}
        module = module_of(program, target)
        program = runner.run(module, inputs_of(program, inputs), "a5", **settings)
    else:
        report_as_given(program, inputs, target, options)
    if program.trace is None:
        raise CompileError("this report has no trace: run at level a5 with trace=True")
    return program, program.trace
