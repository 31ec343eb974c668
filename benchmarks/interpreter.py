"""The time of a launch, against Triton's interpreter, which runs when this is the main module."""

import json
import os
import runpy
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.serving import launches
from benchmarks.tables import Section

_FOLDER = Path(__file__).parent
_KERNELS = str(_FOLDER / "serving" / "kernels.py")
_LIMIT_SECONDS = 5
_MOST = {"tensor": 1, "a5": 5}
"""Our time at each level, as a multiple of the interpreter's."""


def _seconds(
    kernel: Any, launch: launches.Launch, passed: Callable[[np.ndarray], Any], limit: float = 0
) -> float:
    """The best of four launches. Raises if a result is wrong."""
    times: list[float] = []
    for _ in range(4):
        arrays = {k: v.copy() for k, v in launch.arguments.items() if isinstance(v, np.ndarray)}
        arguments = launch.arguments | {key: passed(array) for key, array in arrays.items()}
        start = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, limit)
        try:
            kernel[(launches.PROGRAMS,)](**arguments)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        times.append(time.process_time() - start)
    for key, want in launch.expected.items():
        slack = launch.tolerance * (abs(want) + abs(want).mean())
        assert (abs(arrays[key].astype(np.float64).reshape(want.shape) - want) <= slack).all(), key
    return min(times)


class _Stopped(BaseException):
    """The interpreter would take an `Exception` for a fault of the kernel."""


def _stop(*_: object) -> None:
    raise _Stopped


def _interpret() -> dict[str, float]:
    """Of each launch that the interpreter gets right, or is stopped in."""
    import torch
    from triton.runtime import interpreter as theirs

    def as_torch(array: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(array.view(np.uint8)).view(getattr(torch, array.dtype.name))

    signal.signal(signal.SIGPROF, _stop)
    kernels, found = runpy.run_path(_KERNELS), {}
    for each in launches.ALL:
        name, launch = each.__name__, each()
        try:
            with suppress(theirs.InterpreterError, AssertionError):
                found[name] = _seconds(kernels[name], launch, as_torch, _LIMIT_SECONDS)
        except _Stopped:
            found[name] = _LIMIT_SECONDS
    return found


def _theirs() -> dict[str, float]:
    command = [sys.executable, "-m", __name__]
    environment = {**os.environ, "TRITON_INTERPRET": "1"}
    child = subprocess.run(command, cwd=_FOLDER.parent, env=environment, capture_output=True)
    return json.loads(child.stdout.splitlines()[-1]) if child.returncode == 0 else {}


def interpreter() -> Section:
    """the time of a warm launch, against Triton's interpreter"""
    from hfusion_xdsl.language import install_as_triton

    theirs = _theirs()
    install_as_triton()
    kernels = runpy.run_path(_KERNELS)
    section = Section(("Kernel", "Interpreter, ms", *(f"`{level}`, ms" for level in _MOST)))
    ours: dict[tuple[str, str], float] = {}
    for each in launches.ALL:
        name, launch = each.__name__, each()
        for level in _MOST:
            with patch.dict(os.environ, HFUSION_LEVEL=level, HFUSION_SAMPLE=""):
                kernels[name].warmup(**launch.arguments)
                ours[name, level] = _seconds(kernels[name], launch, lambda array: array)
        row = theirs.get(name), *(ours[name, level] for level in _MOST)
        section.add(name, *(seconds and 1000 * seconds for seconds in row))
    short = [name for name, seconds in theirs.items() if seconds < _LIMIT_SECONDS]
    if not short:
        section.expect("The interpreter runs", "It needs torch, pybind11 and numpy<2.4", False)
        return section
    for level, most in _MOST.items():
        mean, without = (
            geometric_mean(ours[name, level] / theirs[name] for name in names)
            for names in (theirs, short)
        )
        goal = f"At `{level}`, at most {most} times the interpreter's (geometric mean)"
        measured = f"{mean:.2f}; {without:.2f} on the {len(short)} that it finishes"
        section.expect(goal, measured, mean <= most)
    return section


if __name__ == "__main__":
    print(json.dumps(_interpret()))
