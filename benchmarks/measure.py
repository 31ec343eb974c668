"""One measurement of each kind. Times are CPU time, of this process and its children."""

import gc
import resource
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import median
from typing import TypeVar

import numpy as np

import hfusion_xdsl
from hfusion_xdsl import CompileError, Report
from hfusion_xdsl.execution.a5 import Statistics
from hfusion_xdsl.vendor import tools
from support import vendor

HAS_VENDOR = tools.is_installed(tools.COMPILER)

_T = TypeVar("_T")


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def least_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times: list[float] = []
    for _ in range(repeats):
        gc.collect()
        start = cpu_seconds()
        work()
        times.append(cpu_seconds() - start)
    return min(times)


def median_seconds(works: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """For times that are compared closely. The works take turns, so that a slow spell
    of the machine falls on all, and the median ignores a fast spell that only one meets."""
    times = [[least_seconds(work, repeats=1) for work in works] for _ in range(rounds)]
    return [median(column) for column in zip(*times)]


def with_peak_bytes(work: Callable[[], _T]) -> tuple[_T, int]:
    """The result, and the most memory that Python and NumPy held at once to get it."""
    gc.collect()
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def compile_text(text: str) -> str:
    """What is timed as our compiler: parse, lower to `a5`, verify and print."""
    return hfusion_xdsl.to_mlir(hfusion_xdsl.compile(text))


def vendor_seconds(text: str) -> float:
    """One run of the vendor's pipeline. Its driver starts over when it misses `hivmc-a5`."""
    logs: list[str] = []
    seconds = least_seconds(lambda: logs.append(vendor.compiler_log(text)), repeats=2)
    return seconds / max(1, logs[0].count("Cannot find hivmc-a5"))


def checked_run(text: str, cores: int = 1) -> Report:
    """Our code, simulated on seeded inputs. No figure comes from a run with a wrong result."""
    report = hfusion_xdsl.run(text, cores=cores)
    if not report.matches:
        raise AssertionError(str(report))
    return report


def statistics_of(report: Report) -> Statistics:
    assert report.statistics is not None
    return report.statistics


@dataclass(frozen=True)
class VendorCode:
    report: Report | None
    """Its run in our simulator, if it has one."""
    caveat: str = ""
    """Why the code is not all `ave` ops and DMA, or has no run."""


@dataclass(frozen=True)
class Contest:
    ours: Report
    theirs: VendorCode


@cache
def contest(kernel: str) -> Contest:
    """Compile a kernel with both compilers, and simulate both on the same inputs."""
    ours = checked_run(kernel)
    return Contest(ours, _vendor_code(kernel, ours))


def _vendor_code(kernel: str, ours: Report) -> VendorCode:
    if not HAS_VENDOR:
        return VendorCode(None, "not installed")
    if not (text := vendor.compile_to_ave(kernel)):
        return VendorCode(None, "no code")
    # The vendor's code has one more leading argument.
    keys = {key: f"arg{int(key.removeprefix('arg')) + 1}" for key in ours.inputs}
    try:
        report = hfusion_xdsl.run(text, {keys[key]: x for key, x in ours.inputs.items()})
    except CompileError:
        return VendorCode(None, "not simulated")
    for key, array in ours.outputs.items():
        if not np.array_equal(report.outputs[keys[key]].view("u1"), array.view("u1")):
            return VendorCode(None, "other results")
    return VendorCode(report, caveat_of(report))


def caveat_of(report: Report) -> str:
    """What the vendor's code has beside `ave` instructions and DMA."""
    statistics = statistics_of(report)
    if routines := statistics.routines:
        return f"library {', '.join(routines)}"
    return "scalar" if statistics.cycles.scalar else ""
