"""The speed of the compiler, the commands and the simulator themselves."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from xdsl.dialects.builtin import ModuleOp

import hfusion_xdsl
from benchmarks import measure, programs, tiled
from benchmarks.tables import Section
from benchmarks.tiled import MIB

_SCRIPTS = Path(sys.executable).parent
_GROWTH = 1.5
"""How far a figure may stray from flat, or from in step with the job."""

# What `xdsl-opt` does, but with the plug-ins whose names are given left out.
_XDSL_OPT = """
import importlib.metadata as metadata
found = metadata.entry_points
metadata.entry_points = lambda **query: [p for p in found(**query) if p.name not in {!r}]
from xdsl.tools.xdsl_opt import main
main()
"""


def flat(sizes: Sequence[int] = (MIB, 32 * MIB, 1024 * MIB)) -> Section:
    """compile time and lines of output from 1 MiB to 1 GiB"""
    section = Section(("Program", *(f"{size // MIB:,} MiB" for size in sizes)))
    growth = {"Compile time": 0.0, "Output size": 0.0}
    for row in zip(*map(tiled.suite, sizes)):
        texts = [program.function() for program in row]
        lines = [measure.compile_text(text).count("\n") for text in texts]
        times = measure.median_seconds([partial(measure.compile_text, text) for text in texts], 9)
        name = f"{row[0].name.removesuffix(' of')} {row[0].inputs[0].element}"
        section.add(name, *(f"{1000 * t:.0f} ms, {n} lines" for t, n in zip(times, lines)))
        for key, figures in zip(growth, (times, lines)):
            growth[key] = max(growth[key], max(figures) / figures[0])
    for key, ratio in growth.items():
        goal = f"{key} flat: at most {_GROWTH} times that of the smallest"
        section.expect(goal, f"at most {ratio:.2f} times", ratio <= _GROWTH)
    return section


def scaling(counts: tuple[int, int] = (100, 1000), repeats: int = 3) -> Section:
    """long chains of ops, and diamonds on which naive fusion explodes"""
    section = Section(("Graph", "Ops", "Compile, ms", "Peak memory, MiB", "Lines", "Instructions"))
    growth = {"Compile time": 0.0, "Memory": 0.0, "Output size": 0.0}
    for build, shortened in (
        (programs.arithmetic_chain, 1),
        (programs.mixed_chain, 1),
        (programs.arithmetic_diamonds, 1),
        (programs.moving_diamonds, 1),
        (programs.butterflies, 4),
    ):
        figures: list[tuple[float, float, float]] = []
        for count in (count // shortened for count in counts):
            program = build(count)
            text = program.function()
            executed = measure.statistics_of(measure.checked_run(text)).vector_instructions
            seconds = measure.least_seconds(partial(measure.compile_text, text), repeats)
            output, peak = measure.with_peak_bytes(partial(measure.compile_text, text))
            lines = output.count("\n")
            figures.append((seconds / count, peak / count, lines / count))
            section.add(program.name, count, 1000 * seconds, f"{peak / MIB:.1f}", lines, executed)
        for key, small, big in zip(growth, *figures):
            growth[key] = max(growth[key], big / small)
    for key, ratio in growth.items():
        goal = f"{key} for each op at most {_GROWTH} times that of the short graph"
        section.expect(goal, f"at most {ratio:.2f} times", ratio <= _GROWTH)
    return section


def startup(rounds: int = 21) -> Section:
    """start-up times of the commands"""
    with tempfile.TemporaryDirectory() as folder:
        empty, kernel = Path(folder, "empty.mlir"), Path(folder, "kernel.mlir")
        empty.write_text("builtin.module {}\n")
        kernel.write_text(programs.flip((16, 256), "f32").kernel())
        ours = ("hfusion_xdsl", "hfusion_passes")
        commands = {
            "`xdsl-opt`, empty module, without us": ["python", "-c", _XDSL_OPT.format(ours), empty],
            "`xdsl-opt`, empty module, with us": ["python", "-c", _XDSL_OPT.format(()), empty],
            "`hfusion --help`": ["hfusion", "--help"],
            "`hfusion compile`, a flip kernel": ["hfusion", "compile", kernel],
            "`hfusion run`, the same": ["hfusion", "run", kernel],
        }
        # The first round leaves bytecode, as an installation does.
        environment = {**os.environ, "PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}
        run = partial(subprocess.run, check=True, env=environment, capture_output=True)
        works = [partial(run, [_SCRIPTS / script, *rest]) for script, *rest in commands.values()]
        times = measure.median_seconds(works, rounds)
    section = Section(("Command", "ms"), [(c, 1000 * t) for c, t in zip(commands, times)])
    without, installed, usage, *_ = times
    goal = "`hfusion --help` in under half the time of `xdsl-opt`"
    section.expect(goal, f"{usage / without:.2f}", usage < without / 2)
    goal = "Installing us slows `xdsl-opt` by under 10%"
    section.expect(goal, f"{installed / without - 1:+.1%}", installed < 1.1 * without)
    return section


def simulator(outputs: int = 4 * MIB) -> Section:
    """time and memory of the simulator on an interleave of f32, with all checks on"""
    section = Section(("Outputs", "Seconds", "ns for each", "Data, MiB", "Peak memory, MiB"))
    figures: list[tuple[float, float]] = []
    for count in (outputs // 4, outputs, 4 * outputs):
        program = programs.interleave((count // 2048, 1024), "f32")
        simulate = partial(_simulate, hfusion_xdsl.compile(program.function()), program)
        seconds = measure.least_seconds(simulate, repeats=2)
        _, peak = measure.with_peak_bytes(simulate)
        figures.append((seconds, peak / program.bytes))
        cells = f"{seconds:.2f}", 1e9 * seconds / count, program.bytes / MIB, peak / MIB
        section.add(count, *cells)
    _, (seconds, memory), (longer, _) = figures
    section.expect(f"{outputs:,} outputs in at most 3 s", f"{seconds:.2f} s", seconds <= 3)
    section.expect("Under 6 times the data's memory", f"{memory:.1f} times", memory < 6)
    goal = f"Four times the size in at most {4 * _GROWTH:.0f} times the time"
    section.expect(goal, f"{longer / seconds:.1f} times", longer / seconds <= 4 * _GROWTH)
    return section


def _simulate(module: ModuleOp, program: programs.Program) -> None:
    hfusion_xdsl.run(module, [np.ones(x.shape, np.float32) for x in program.inputs])
