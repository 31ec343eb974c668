"""Triton kernels compiled from their source, against the same kernels compiled from their dumps."""

import json
import runpy
from pathlib import Path
from statistics import geometric_mean

import numpy as np

import hfusion_xdsl as hx
from benchmarks.tables import Section
from hfusion_xdsl.language import install_as_triton

DATA = Path(__file__).parents[1] / "tests" / "data"
CONSTEXPRS: dict[str, dict[str, object]] = json.loads((DATA / "constexprs.json").read_text())


def cycles(name: str) -> tuple[float, float]:
    """From the source and from the dump. Each run is checked against its own reference."""
    folder = DATA / "kernels" / name
    arrays = dict(np.load(folder / "data.npz"))
    grid = tuple(arrays["grid"].tolist())
    dump = hx.run((folder / "kernel.ttadapter.mlir").read_text(), arrays, grid=grid)
    assert dump.matches and dump.statistics, dump.mismatch
    keys = sorted((key for key in arrays if key.startswith("arg")), key=lambda key: int(key[3:]))
    arguments = [
        arrays[key].view(dump.outputs[key].dtype).copy() if arrays[key].ndim else arrays[key].item()
        for key in keys
    ]
    install_as_triton()
    kernel = runpy.run_path(str(folder / "kernel.py"))[name]
    launch = kernel[grid](*arguments, **CONSTEXPRS[name])
    return launch.report.statistics.cycles.total, dump.statistics.cycles.total


def source() -> Section:
    """Triton kernels from their source, against the same kernels from their dumps"""
    section = Section(("Kernel", "From source", "From the dump"))
    found = {name: cycles(name) for name in CONSTEXPRS}
    for name, pair in found.items():
        if round(pair[0]) != round(pair[1]):
            section.add(name, *pair)
    ratio = geometric_mean(ours / theirs for ours, theirs in found.values())
    goal = "No more cycles from source than from the dump (geometric mean)"
    section.expect(goal, f"{ratio:.3f} times, over {len(found)} kernels", round(ratio, 3) <= 1)
    return section
