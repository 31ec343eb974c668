"""What must hold of every valid program, whichever generator made it."""

from dataclasses import dataclass

import ml_dtypes
import numpy as np

import hfusion_xdsl as hx
from hfusion_xdsl import driver, target
from hfusion_xdsl.checking.runner import _Runner
from hfusion_xdsl.diagnostics import collect_remarks
from hfusion_xdsl.levels import level_of
from support import vendor

DTYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "index": np.int64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2": ml_dtypes.float8_e5m2,
}
UNFUSED_ROUTES = ("hfusion-lower-ops,hfusion-to-loops", "hfusion-to-loops{fuse=false}")
SPECIAL_FLOATS = (
    *(0.0, -0.0, np.inf, -np.inf, np.nan, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.49999997),
    *(127.5, -128.5, 255.5, 32767.5, 65504, 65520, 2**23 + 1, 2**31, -(2**31), 2**32, 2**63),
    *(1e-7, 1e-40, 3.4e38),
)


def data(element, shape, values, seed):
    """An input. `values` is "wild", "tame" (small and exact in sums), or an inclusive range."""
    random, dtype = np.random.default_rng(seed), np.dtype(DTYPES[element])
    if not isinstance(values, str):
        return np.asarray(random.integers(*values, shape, endpoint=True)).astype(dtype)
    if element == "i1":
        return np.asarray(random.random(shape) < 0.5)
    if values == "tame":
        return np.asarray(random.integers(-9, 10, shape)).astype(dtype)
    noise = np.frombuffer(random.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)
    with np.errstate(all="ignore"):
        if dtype.kind == "i":
            limits = np.iinfo(dtype)
            special = random.choice([0, 1, -1, limits.min, limits.max, limits.bits], shape)
            usual = random.integers(-40, 41, shape)
        else:
            special, usual = random.choice(SPECIAL_FLOATS, shape), random.normal(0, 8, shape)
        sources = [np.asarray(each).astype(dtype) for each in (noise, special, usual)]
    which = random.random(shape)
    return np.where(which < 0.3, sources[0], np.where(which < 0.5, sources[1], sources[2]))


@dataclass(frozen=True)
class Case:
    """A program, and how to run it. Each input is the first three arguments of `data`."""

    text: str
    inputs: tuple
    grid: int = 1
    cores: int = 1
    ub_bytes: int = target.A5.ub_bytes
    only_moves: bool = False

    def arrays(self):
        return [data(*each, seed) for seed, each in enumerate(self.inputs)]


class Failure(AssertionError):
    """A broken promise. The stage "source" means that the program itself is not valid."""

    def __init__(self, stage, message):
        super().__init__(f"{stage}: {message}")
        self.stage, self.message = stage, message


def _attempt(stage, action, *arguments, **options):
    try:
        return action(*arguments, **options)
    except Exception as error:
        raise Failure(stage, str(error)) from error


def _round_trip(module):
    """The module, read back. Later passes start from it, so its meaning is checked too."""
    texts = [hx.to_mlir(module, generic=generic) for generic in (False, True)]
    again = [hx.parse(text) for text in texts]
    assert hx.to_mlir(again[0]) == texts[0], "the custom form changes"
    assert hx.to_mlir(again[1], generic=True) == texts[1], "the generic form changes"
    assert again[0].is_structurally_equivalent(again[1]), "the two forms differ"
    return again[0]


def _lower(module, pipeline, round_trip):
    if not round_trip:
        return _attempt("compile", hx.apply, module, pipeline)
    for step in driver.passes_of(pipeline)[0].passes():
        module = _attempt("compile", hx.apply, module, step)
        module = _attempt("round trip", _round_trip, module)
    return module


def _to_a5(module, case, round_trip):
    pipeline = f"loops-to-a5{{cores={case.cores} ub_bytes={case.ub_bytes}}}"
    try:
        return _lower(module, pipeline, round_trip)
    except Failure as failure:
        # A Triton kernel has no workspace, so its temporaries may need the real UB.
        if "global_kernel" not in case.text or "do not fit in UB" not in failure.message:
            raise
    return _lower(module, "loops-to-a5", round_trip)


def compare(expected, lowered, case):
    """Run `lowered` against the report of an earlier run, by the rule of `hfusion run`."""
    runner, level = _Runner((case.grid, 1, 1)), level_of(lowered)
    if not (report := _attempt(level, runner.against, expected, lowered, level)):
        raise Failure(level, f"mismatch: {report.mismatch}")


def _check_unfused(module, route, expected, case, to_a5):
    """Fusion's second oracle. A fault that shows here too is in a rule, and not in fusion."""
    try:
        with collect_remarks():
            module = _attempt("compile", hx.apply, module, route)
            compare(expected, module, case)
            if to_a5 and "global_kernel" not in case.text:  # Its buffers may not fit in UB.
                compare(expected, _to_a5(module, case, round_trip=False), case)
    except Failure as failure:
        raise Failure(f"unfused {failure.stage}", failure.message) from failure.__cause__


def check(case, round_trip=False, with_vendor=False, unfused=False):
    """Raise `Failure` unless every level gives the same results. Returns the `a5` module.

    A tensor program is also lowered op by op. With `unfused`, by both routes, and on to `a5`.
    """
    module = _attempt("source", hx.parse, case.text)
    level = level_of(module)
    expected = _attempt("source", hx.run, module, case.arrays(), level, grid=case.grid)
    with collect_remarks() as remarks:
        if level == "tensor":
            for route in UNFUSED_ROUTES if unfused else UNFUSED_ROUTES[:1]:
                _check_unfused(module, route, expected, case, to_a5=unfused)
            module = _lower(module, "hfusion-to-loops", round_trip)
            compare(expected, module, case)
        module = _to_a5(module, case, round_trip)
        compare(expected, module, case)
    for remark in remarks:
        if remark.severity == "warning":
            raise Failure("warning", remark.message)
        if case.only_moves and "scalar unit" in remark.message:
            raise Failure("scalar loop", remark.message)
    if with_vendor and (fault := vendor.lowering_fault(hx.to_mlir(module))):
        raise Failure("vendor", fault)
    return module
