"""A program with the results that NumPy gives for it, and the check of each level against those."""

import re
import traceback
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import numpy as np

import hfusion_xdsl as hx
from differential.arrays import source_of
from hfusion_xdsl import driver
from hfusion_xdsl.diagnostics import collect_remarks
from hfusion_xdsl.levels import level_of

EXTRAS = {"report": 20, "unfused": 40, "vendor": 20, "round_trip": 200}
"""The slower checks. A campaign makes each on one program in so many."""
UNFUSED_ROUTES = ("hfusion-lower-ops,hfusion-to-loops", "hfusion-to-loops{fuse=false}")


class Failure(AssertionError):
    """A broken promise. At the stage "source" the program was not read."""

    outcome = "failed"

    def __init__(self, stage, message):
        super().__init__(f"{stage}: {message}")
        self.stage, self.message = stage, message

    @property
    def name(self):
        """What the failures of one cause are likely to share."""
        cause, message = self.__cause__, self.message.partition("\n")[0]
        if cause is not None and not isinstance(cause, hx.CompileError):
            frame = traceback.extract_tb(cause.__traceback__)[-1]
            message = f"{type(cause).__name__} {Path(frame.filename).stem} {frame.name}"
        elif message.startswith("mismatch"):
            message = "mismatch"
        words = re.findall(
            r"\b(?:[A-Za-z_]{2,}|a5)\b", f"{self.stage} {message.split('error:')[-1]}"
        )
        return "-".join([self.outcome, *words[:9]]).lower()


class Refusal(Failure):
    """The compiler declines a valid program, and says where and why."""

    outcome = "refused"


@contextmanager
def stage(name, may_refuse=False):
    """Turn what the product raises into a `Failure`, or a `Refusal` where that is allowed."""
    try:
        yield
    except Failure:
        raise
    except Exception as error:
        is_located = isinstance(error, hx.CompileError) and re.match(r".*:\d+:\d+: ", str(error))
        # A verifier's complaint about a pass is located too, but is no refusal.
        is_refusal = may_refuse and is_located and " is not valid: " not in str(error)
        raise (Refusal if is_refusal else Failure)(name, str(error)) from error


def differences(got, expected, tolerance=None):
    """Where two arrays differ: in any bit, except that all NaNs are alike, or by `(rtol, atol)`."""
    if expected.dtype.kind in "biu":
        return got != expected
    with np.errstate(all="ignore"):
        a, b = got.astype(np.float64), expected.astype(np.float64)
        if tolerance is not None:
            return ~np.isclose(a, b, *tolerance, equal_nan=True)
    return ~((a == b) & (np.signbit(a) == np.signbit(b)) | np.isnan(a) & np.isnan(b))


@dataclass(frozen=True, eq=False, repr=False)
class Case:
    """IR text, and how to run it. A subclass for another kind of source overrides `check`."""

    program: str
    inputs: list | dict
    """Arrays in order, or by key."""
    expected: dict
    """Arrays by the keys of `Report.outputs`."""
    tolerances: dict = field(default_factory=dict)
    """`(rtol, atol)` for the floats that need not be exact. Either may be an array."""
    grid: int | tuple = 1
    cores: int = 1
    ub_bytes: int | None = None
    target: dict = field(default_factory=dict)
    """How else the machine differs from the A5."""
    only_moves: bool = False
    """Then a scalar loop is a failure, and a NaN keeps its bits."""

    @property
    def size(self):
        """Smaller is simpler to read."""
        return self.program.count("\n"), len(self.program), sum(map(np.size, self._keyed.values()))

    @property
    def _keyed(self):
        if isinstance(self.inputs, dict):
            return self.inputs
        return {f"arg{at}": array for at, array in enumerate(self.inputs)}

    def compare(self, level, outputs):
        for key, expected in self.expected.items():
            if key not in outputs:
                raise Failure(level, f"no output {key}")
            got = np.asarray(outputs[key])
            if expected.ndim == 0 and got.size == 1:  # Level a5 has no buffers of rank 0.
                got = got.reshape(())
            if (got.dtype, got.shape) != (expected.dtype, expected.shape):
                raise Failure(level, f"wrong type: {key} is {got.dtype}{list(got.shape)}")
            if self.only_moves:
                wrong = got.view(f"u{got.itemsize}") != expected.view(f"u{got.itemsize}")
            else:
                wrong = differences(got, expected, self.tolerances.get(key))
            if wrong.any():
                at = tuple(np.argwhere(wrong)[0].tolist())
                found = f"{key}{list(at)} is {got[at]}, not {expected[at]}"
                raise Failure(level, f"mismatch: {found}; {wrong.sum()} of {wrong.size} differ")

    def check(self, extras=()):
        """Raise `Failure` unless each level gives the expected arrays. See `EXTRAS`."""
        with stage("source"):
            source = hx.parse(self.program)
            if self.target:
                source = hx.apply(source, [], target=replace(hx.A5, **self.target))
        with collect_remarks() as remarks:
            module = source
            if level_of(source) == "tensor":
                self._run(source, "tensor")
                module = _lower(source, "hfusion-to-loops", extras)
            self._run(module, "loops")
            module = self._to_a5(module, extras)
            self._run(module, "a5")
        for remark in remarks:
            if remark.severity == "warning":
                raise Failure("warning", remark.message)
            if self.only_moves and "scalar unit" in remark.message:
                raise Failure("scalar loop", remark.message)
        with collect_remarks():
            self._check_extras(source, module, extras)

    def _check_extras(self, source, lowered, extras):
        if "vendor" in extras and not self.target:
            from support import vendor  # Older releases lack what this imports.

            if fault := vendor.lowering_fault(hx.to_mlir(lowered)):
                raise Failure("vendor", fault)
        if "report" in extras:  # The results are right, so the product must not say otherwise.
            with stage("report", may_refuse=True):
                report = hx.run(source, self.inputs, grid=self.grid, cores=self.cores)
            if not report:
                raise Failure("report", f"mismatch: {report.mismatch}")
        if "unfused" in extras and level_of(source) == "tensor":
            for route in UNFUSED_ROUTES:
                module = _lower(source, route, ())
                self._run(module, "loops", "unfused ")
                if not self._is_kernel:  # Its buffers may not fit in UB.
                    self._run(self._to_a5(module, ()), "a5", "unfused ")

    @property
    def _is_kernel(self):
        return "global_kernel" in self.program

    def _run(self, module, level, prefix=""):
        with stage(prefix + level):
            outputs = hx.run(module, self.inputs, level, grid=self.grid).outputs
        # A tensor argument that became a memref must still hold what it did.
        kept = {key: np.asarray(array) for key, array in self._keyed.items() if key in outputs}
        replace(self, expected=kept | self.expected).compare(prefix + level, outputs)

    def _to_a5(self, module, extras):
        size = f" ub_bytes={self.ub_bytes}" if self.ub_bytes else ""
        try:
            return _lower(module, f"loops-to-a5{{cores={self.cores}{size}}}", extras)
        except Refusal as refusal:
            # A Triton kernel has no workspace, so its temporaries may need the real UB.
            if not (size and self._is_kernel and "fit in UB" in refusal.message):
                raise
        return _lower(module, "loops-to-a5", extras)

    def script(self, failure, extras=()):
        """Python that shows the failure, and exits with 0 once it is mended."""
        kind, plain = type(self), type(self)("", [], {})
        settings = "".join(
            f"    {name}={text},\n"
            for name in (each.name for each in fields(self))
            if (text := source_of(getattr(self, name))) != source_of(getattr(plain, name))
            or name in ("inputs", "expected")
        )
        return (
            f"# {str(failure).splitlines()[0]}\n# Run this with the folder `tests` on PYTHONPATH.\n"
            f"from differential.arrays import array\nfrom {kind.__module__} import {kind.__name__}\n\n"
            f"case = {kind.__name__}(\n{settings})\n"
            f'if __name__ == "__main__":\n    case.check({sorted(extras)})\n'
        )


def _lower(module, pipeline, extras):
    steps = driver.passes_of(pipeline)[0].passes() if "round_trip" in extras else [pipeline]
    for step in steps:
        with stage("compile", may_refuse=True):
            module = hx.apply(module, step)
        if "round_trip" in extras:
            with stage("round trip"):
                module = _round_trip(module)
    return module


def _round_trip(module):
    """The module, read back. Later passes start from it, so its meaning is checked too."""
    texts = [hx.to_mlir(module, generic=generic) for generic in (False, True)]
    again = [hx.parse(text) for text in texts]
    assert hx.to_mlir(again[0]) == texts[0], "the custom form changes"
    assert hx.to_mlir(again[1], generic=True) == texts[1], "the generic form changes"
    assert again[0].is_structurally_equivalent(again[1]), "the two forms differ"
    return again[0]
