"""Compares the outputs of two runs: bit for bit, but where the program leaves room to differ."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import tee
from typing import Any

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import AnyFloat, ModuleOp
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.checking.dataflow import Dataflow, written_by
from hfusion_xdsl.checking.shifted import find_folds
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.engine.dtypes import Array, bits, dtype_of, finfo, is_float
from hfusion_xdsl.execution.engine.signature import Signature, functions_of
from hfusion_xdsl.execution.engine.values import first_index, show_shape
from hfusion_xdsl.execution.launch import element_name
from hfusion_xdsl.execution.reference.calls import is_library_call
from hfusion_xdsl.execution.reference.elementwise import INEXACT, function_of
from hfusion_xdsl.execution.reference.folds import Fold, Shift

_ULPS = {8: 16, 4: 16, 2: 2, 1: 1}
"""The tolerance in units of a float type's epsilon, by the type's size in bytes."""
_ARITHMETIC = frozenset(
    (
        *("addf", "subf", "mulf", "remf", "fma", "maximumf", "minimumf", "maxnumf", "minnumf"),
        *("add", "sub", "mul", "mod", "square", "max", "min", "maxf", "minf"),
        *("max_signed", "min_signed", "max_unsigned", "min_unsigned", "relu"),
        *("ceil", "floor", "round", "roundeven", "trunc", "extf", "truncf", "cast"),
    )
)
"""IEEE 754 leaves open which NaN these give."""

Outputs = Mapping[str, Array]


@dataclass(frozen=True)
class Mismatch:
    """The first element in which an output differs from the reference."""

    output: str
    index: tuple[int, ...]
    got: Any
    expected: Any
    count: int
    """How many elements of that output differ; 0 if its shape or type does."""

    def __str__(self) -> str:
        if not self.count:
            return f"{self.output} is {self.got}, expected {self.expected}"
        got, expected = str(self.got), str(self.expected)
        if got == expected:
            got, expected = (f"{x} ({bits(np.array(x)):#x})" for x in (self.got, self.expected))
        others = f" ({self.count} elements differ)" if self.count > 1 else ""
        return f"{element_name(self.output, self.index)} is {got}, expected {expected}{others}"


class Comparison:
    """What one function's outputs may be.

    `rerun` gives the reference's outputs with its folds moved as far as another order could.
    """

    def __init__(
        self,
        module: ModuleOp,
        signature: Signature,
        expected: Outputs,
        rerun: Callable[[dict[Operation, Fold]], Iterable[tuple[Shift, Outputs]]],
    ):
        self._module = module
        self._signature = signature
        self._expected = expected
        self._rerun = rerun
        self.used_tolerance = False

    def first_mismatch(self, outputs: Outputs) -> Mismatch | None:
        for key, want in self._expected.items():
            got = outputs.get(key)
            if got is None or got.shape != want.shape or got.dtype != want.dtype:
                return Mismatch(key, (), _describe(got), _describe(want), 0)
            wrong = np.asarray(bits(got) != bits(want))
            if wrong.any() and (tolerance := self._tolerances.get(key)) is not None:
                with np.errstate(all="ignore"):
                    wrong = wrong & ~self._close(key, got, want, tolerance)
                self.used_tolerance = True
            if wrong.any():
                at = first_index(wrong)
                return Mismatch(key, at, got[at], want[at], int(np.count_nonzero(wrong)))
        return None

    def _close(self, key: str, got: Array, want: Array, tolerance: float) -> Array:
        x, y = got.astype(np.float64), want.astype(np.float64)
        close, allowed = np.asarray(np.isnan(x) & np.isnan(y)), np.zeros(y.shape)
        if tolerance and is_float(want.dtype) and (finite := np.isfinite(y)).any():
            typical = np.median(abs(y[finite])) + float(finfo(want.dtype).smallest_normal)
            allowed = np.where(finite, tolerance * (abs(y) + typical), 0)

        def is_near(other: Array) -> Array:
            wide = other.astype(np.float64)
            is_same = (got == other) | (np.isnan(x) & np.isnan(wide))
            return is_same | ((abs(x - wide) <= allowed) & (allowed > 0))

        if tolerance or key in self._folded:
            close |= is_near(want)
        if close.all() or key not in self._folded:
            return close
        low = high = np.where(np.isfinite(y), y, np.nan)
        for shift, outputs in copy(self._shifted):
            close |= is_near(outputs[key])
            if not (shift.high or shift.low):
                moved = outputs[key].astype(np.float64)
                for end in (moved, y + (y - moved)):
                    end = np.where(np.isfinite(end), end, np.nan)
                    low, high = np.fmin(low, end), np.fmax(high, end)
                close |= (low < high) & (low - allowed <= x) & (x <= high + allowed)
            if close.all():
                break
        return close

    @cached_property
    def _flow(self) -> Dataflow:
        return Dataflow(self._module)

    @cached_property
    def _folds(self) -> dict[Operation, Fold]:
        return find_folds(self._module, self._flow)

    @cached_property
    def _folded(self) -> set[str]:
        """The outputs that depend on a fold."""
        reached = self._flow.downstream(v for op in self._folds for v in written_by(op))
        return {key for key, value in _outputs(self._signature) if value in reached}

    @cached_property
    def _shifted(self) -> Iterator[tuple[Shift, Outputs]]:
        """Each copy of this starts at the first rerun, and no rerun is made twice."""
        return tee(self._rerun(self._folds), 1)[0]

    @cached_property
    def _tolerances(self) -> dict[str, float]:
        """By output: a relative tolerance; 0 if only NaNs may differ; no entry if nothing may."""
        flow, defined = self._flow, functions_of(self._module)
        floats = {op: list(filter(_holds_floats, written_by(op))) for op in self._module.walk()}
        floats = {op: values for op, values in floats.items() if values}
        levels = [(0.0, [v for op in floats if function_of(op) in _ARITHMETIC for v in floats[op]])]
        inexact = (v for op in floats if _is_inexact(op, defined) for v in floats[op])
        tainted = [value for value in flow.downstream(inexact) if _holds_floats(value)]
        for tolerance in sorted(set(map(_tolerance, tainted))):
            levels.append((tolerance, [v for v in tainted if _tolerance(v) == tolerance]))
        found: dict[str, float] = {}
        for tolerance, sources in levels:
            reached = flow.downstream(sources)
            found |= {key: tolerance for key, v in _outputs(self._signature) if v in reached}
        return found


def _describe(array: Array | None) -> str:
    return "missing" if array is None else f"{show_shape(array.shape)} of {array.dtype}"


def _holds_floats(value: SSAValue) -> bool:
    return isinstance(element_of(value.type), AnyFloat)


def _tolerance(value: SSAValue) -> float:
    dtype = dtype_of(value.type)
    return _ULPS[dtype.itemsize] * float(finfo(dtype).eps)


def _is_inexact(op: Operation, defined: Mapping[str, Operation]) -> bool:
    """A division or a transcendental function, or a call of one in the vendor's library."""
    if isinstance(op, func.CallOp):
        return op.callee.string_value() not in defined and is_library_call(op)
    return function_of(op) in INEXACT


def _outputs(signature: Signature) -> list[tuple[str, SSAValue]]:
    held = [(p.key, p.value) for p in signature.parameters if p.is_memref]
    terminator = signature.function.regions[0].blocks[0].last_op
    returned = terminator.operands if terminator else ()
    return [*held, *zip(signature.returned_keys(len(returned)), returned)]
