"""Runs a launch in the reference with the sanitizer on: once, and again if that finds a suspect."""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hfusion_xdsl.diagnostics import CompileError, show
from hfusion_xdsl.execution.engine.dtypes import Array
from hfusion_xdsl.execution.sanitizer.accesses import Sanitizer
from hfusion_xdsl.execution.sanitizer.plan import Access


class Sanitized(NamedTuple):
    engine: Sanitizer
    outputs: dict[str, Array]

    def unwritten(self) -> dict[str, int]:
        counts = ((key, log.unwritten()) for key, log in self.engine.logs())
        return {key: count for key, count in counts if count is not None}

    def padded(self, arrays: dict[str, Array]) -> dict[str, Array]:
        """With zeros after each argument, as far as the kernel reads past its end."""
        longer = {
            key: np.append(array, np.zeros(-(-beyond // array.itemsize), array.dtype))
            for key, array in arrays.items()
            if (beyond := self.engine.overruns.get(key))
        }
        return arrays | longer


def run_sanitized(
    new_engine: Callable[..., Sanitizer],
    launch: Callable[[Sanitizer], dict[str, Array]],
    echo: bool,
) -> Sanitized:
    """Raises what is certainly wrong, and shows a warning of what may be meant."""
    engine = quick = new_engine()
    quick.echo = sys.stdout if echo else None
    try:
        outputs = launch(quick)
    except CompileError as error:
        if not isinstance(error.diagnostic.op, Access):
            raise
        outputs = None
    if outputs is None:  # The cause may be an overflow or a race, or the lane may be unused.
        engine = new_engine(thorough=True, earlier=quick)
        try:
            outputs = launch(engine)
        finally:
            if echo:
                print(*engine.printed[len(quick.printed) :], sep="", end="", flush=True)
    if engine.is_contended() or (engine is quick and quick.is_suspect()):
        engine = new_engine(thorough=True, earlier=engine)
        outputs = launch(engine)
    for warning in engine.findings():
        show(warning)
    return Sanitized(engine, outputs)
