"""What `hfusion compile` and `hfusion run` do."""

import os
import stat
import sys
from argparse import Namespace
from collections.abc import Hashable, Mapping
from contextlib import redirect_stdout

from xdsl.dialects.builtin import ModuleOp

from hfusion_xdsl import driver, text
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.listing import listing
from hfusion_xdsl.target import read_target, record_target
from hfusion_xdsl.text.source import check_output, write_output


def _modules(options: Namespace) -> list[ModuleOp]:
    target = None if options.target is None else read_target(options.target)
    name = "<stdin>" if options.file == "-" else options.file
    modules = [text.parse(chunk, name) for chunk in text.split(text.read_source(options.file))]
    if target is not None:
        for module in modules:
            record_target(module, target)
    return modules


def _identity(path: str | int) -> Hashable:
    """Equal for all names of one file. A device or a pipe equals nothing, as it keeps no data."""
    try:
        found = os.stat(path)
    except OSError:
        return os.path.realpath(str(path))
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else object()


def check_outputs(
    program: str, outputs: Mapping[str, str | None], target: str | None = None
) -> None:
    """Refuse paths, given by flag, that cannot be written or would replace another file in use."""
    taken = {_identity(0 if program == "-" else program): "it is the program being read"}
    if target is not None:
        taken[_identity(target)] = "it is the target being read"
    for flag, path in outputs.items():
        if path is not None:
            check_output(path)
            if (file := path if path == "-" else _identity(path)) in taken:
                raise CompileError(f"{flag} cannot write '{path}': {taken[file]}")
            taken[file] = f"{flag} writes there too"


def compile(options: Namespace) -> int:
    check_outputs(options.file, {"-o": options.output}, options.target)
    lowered = (driver.lower(each, options.to, options.cores) for each in _modules(options))
    show = listing if options.listing else text.to_mlir
    printed = "\n// -----\n".join(str(show(module)).rstrip("\n") for module in lowered) + "\n"
    write_output(options.output, printed)
    return 0


def run(options: Namespace) -> int:
    # Imported here because compiling needs no NumPy.
    from hfusion_xdsl.checking import runner
    from hfusion_xdsl.cli import npz
    from hfusion_xdsl.execution.engine.limits import MAX_MEMORY, MAX_STEPS
    from hfusion_xdsl.execution.engine.signature import entry_names, find_entry, functions_of

    # A run may be long, and must not write one of its files only to fail on the other.
    written = {"--outputs": options.outputs, "--report": options.report, "--trace": options.trace}
    check_outputs(options.file, written, options.target)
    if options.trace and options.level != "a5":
        raise CompileError(f"--trace needs the level a5, since {options.level} has no timeline")
    modules = _modules(options)
    if options.function is not None:
        name = options.function.removeprefix("@")
        jobs = [(each, name) for each in modules if name in functions_of(each)]
        jobs = jobs or [(modules[0], name)]
    else:
        jobs = [(module, name) for module in modules for name in entry_names(module)]
    names = dict.fromkeys(name for _, name in jobs)
    if len(names) > 1 and (options.inputs or options.outputs or options.trace):
        what = "a trace is" if options.trace else "arrays are"
        message = f"{what} for one function; choose from {', '.join(names)} with --function"
        raise CompileError(message, modules[0])
    max_memory = MAX_MEMORY if options.max_memory is None else options.max_memory
    verdicts = sys.stderr if "-" in written.values() else sys.stdout
    outputs, trace, page = {}, None, None
    if options.report:
        from hfusion_xdsl.notebook.page import Page

        page = Page(options.file, options.grid, options.cores)
    for module, name in jobs:
        keys = [parameter.key for parameter in find_entry(module, name).inputs]
        path = options.inputs
        inputs = None if path is None else npz.read_arrays(path, keys, max_memory)
        with redirect_stdout(verdicts):  # For the program's own prints.
            report = runner.run(
                module,
                inputs,
                options.level,
                grid=options.grid,
                cores=options.cores,
                function=name,
                seed=options.seed,
                size=options.size,
                trace=page.trace() if page else bool(options.trace),
                progress=True,
                max_steps=MAX_STEPS if options.max_steps is None else options.max_steps,
                max_memory=max_memory,
            )
        if report.printed and not report.printed[-1].endswith("\n"):
            print(file=verdicts)
        for remark in report.remarks:
            print(remark, file=sys.stderr)
        print(report, file=verdicts, flush=True)
        if report.mismatch is not None:
            message = f"level {report.level} differs from {report.reference}: {report.mismatch}"
            raise CompileError(message, find_entry(module, name).function)
        outputs, trace = report.outputs, report.trace
        if page:
            page.add(module, report)
    if page:
        page.save(options.report)
    if options.trace and trace is not None:
        write_output(options.trace, trace.to_perfetto())
    if options.outputs:
        npz.write_arrays(options.outputs, outputs)
    return 0
