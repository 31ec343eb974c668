"""Reruns of the reference that show what the errors of its functions can do to its outputs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.execution.engine.closures import Engine
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.reference import Reference
from hfusion_xdsl.execution.reference.nudging import Nudging

_MOST_GROUPS = 6
"""In a program with more functions, several share their reruns."""
_SIGNS = ((1,), (-1,), (1, -1), (1, -1))


class _NudgedReference(Nudging, Reference):
    pass


def nudged_runs(
    module: ModuleOp,
    errors: Mapping[Operation, float],
    meter: Callable[[], Meter],
    launch: Callable[[Engine], dict[str, Array]],
) -> Iterator[list[dict[str, Array]]]:
    """For each function, the outputs with its results moved up, then down, then each its own way.
    Last come those with all functions moved, since errors may cross a threshold only together."""
    ops, random = list(errors), np.random.default_rng(0)
    groups = [ops[first::_MOST_GROUPS] for first in range(min(len(ops), _MOST_GROUPS))]
    for group in [*groups, ops] if len(groups) > 1 else groups:
        runs: list[dict[str, Array]] = []
        for signs in _SIGNS:
            engine = _NudgedReference(module, meter())
            engine.errors = {op: errors[op] for op in group}
            engine.signs, engine.random = signs, random
            with suppress(CompileError):  # A moved value may lead the program astray, as an index.
                runs.append(launch(engine))
        yield runs
