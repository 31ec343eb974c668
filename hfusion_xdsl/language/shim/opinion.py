"""A second opinion on a launch: what the vendor's tools make of its kernel."""

from collections.abc import Iterator

import numpy as np
from xdsl.dialects.builtin import IntegerAttr, ModuleOp, i64

from hfusion_xdsl import convention
from hfusion_xdsl.checking.report import Report
from hfusion_xdsl.diagnostics import CompileError, collect_remarks
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.engine.dtypes import Array, finfo, is_float
from hfusion_xdsl.execution.engine.signature import find_entry
from hfusion_xdsl.levels import Level
from hfusion_xdsl.locations import Source, position_of
from hfusion_xdsl.text import parse
from hfusion_xdsl.vendor.build import build

from ..constants import plain
from ..runtime.launch import Launch
from ..runtime.options import SETTINGS, current_sample

_ROUNDING_ULPS, _ROUNDING_ERROR = 4, 1e-4
"""Their code may fuse and approximate otherwise. A float within either of these is not wrong."""


def _is_rounding(got: Array, want: Array) -> bool:
    got, want = got.ravel()[: want.size], want.ravel()
    if not is_float(want.dtype) or got.shape != want.shape or got.dtype != want.dtype:
        return np.array_equal(got, want)
    error = max(_ROUNDING_ULPS * float(finfo(want.dtype).eps), _ROUNDING_ERROR)
    with np.errstate(all="ignore"):
        x, y = got.astype(np.float64), want.astype(np.float64)
        sizes = abs(y[np.isfinite(y) & (y != 0)])
        typical = float(np.median(sizes)) if sizes.size else 0
        return np.allclose(x, y, error, error * typical, equal_nan=True)


def _with_our_keys(text: str, name: str) -> ModuleOp:
    """Their module, in which the arguments that their launcher adds are not counted."""
    module = parse(text)
    signature = find_entry(module, name)
    added = signature.inputs[0].value.index if signature.inputs else 0
    signature.function.attributes[convention.ADDED] = IntegerAttr(added, i64)
    return module


def _reason(error: Exception) -> str:
    if not isinstance(error, CompileError):
        return f"{type(error).__name__}: {error}"
    at, message = position_of(error.diagnostic.location), error.diagnostic.message
    is_authors = at is not None and not isinstance(at.file, Source)
    return message.partition("\n")[0] + (f" (line {at.line})" if at and is_authors else "")


def _verdict(launch: Launch, text: str, level: Level) -> tuple[str, Report | None]:
    """What their module gives on the launch's inputs, and its run if that is right."""
    ours = launch.report
    assert ours is not None
    try:
        with collect_remarks():
            theirs = launch.executable.compare(
                _with_our_keys(text, launch.name),
                level,
                ours.inputs,
                grid=launch.grid,
                sample=current_sample(),
                max_steps=SETTINGS.max_steps,
                max_memory=SETTINGS.max_memory,
            )
    except Exception as error:  # Whatever their tools wrote, the launch has succeeded.
        return f"does not run to its end in our simulator: {_reason(error)}", None
    if theirs.matches:
        return "gives the true result", theirs
    pairs = [(theirs.outputs.get(key), want) for key, want in ours.outputs.items()]
    is_comparable = theirs.sample is None and theirs.mismatch and theirs.mismatch.count
    if is_comparable and all(got is not None and _is_rounding(got, want) for got, want in pairs):
        return f"gives the true result but for rounding: {theirs.mismatch}", theirs
    return f"gives a wrong result: {theirs.mismatch}", None


def _cycles(launch: Launch, theirs: Report) -> str:
    assert theirs.statistics is not None
    cycles = Launch(launch.launcher, launch.executable, {}, {}, report=theirs).cycles
    bound = "at least " if theirs.statistics.routines else ""
    ours = "" if launch.cycles is None else f", and ours {launch.cycles:,.0f}"
    return f"their A5 code takes {bound}{cycles:,.0f} modelled cycles{ours}"


def heading(launch: Launch) -> str:
    """Tells the variants of a kernel apart."""
    pointers = (each for each in launch.executable.signature.inputs if each.is_pointer)
    parts = list(dict.fromkeys(f"*{element_of(each.held_type)}" for each in pointers))
    parts += [f"{name}={plain(value)}" for name, value in launch.constants.items()]
    return f"the vendor's tools, for ({', '.join(parts)}):"


def findings(launch: Launch) -> Iterator[str]:
    """One line each."""
    built = build(launch.asm["ttir"], launch.options)
    yield f"they cannot build it: {built.failure}" if built.failure else "they build it"
    if built.dump is not None:
        yield f"their dump {_verdict(launch, built.dump, 'tensor')[0]}"
    if built.code is not None:
        verdict, theirs = _verdict(launch, built.code, "a5")
        yield f"their A5 code {verdict}"
        if theirs is not None:
            yield _cycles(launch, theirs)
