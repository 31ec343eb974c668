"""Compares the outputs of two runs: bit for bit, but where the program leaves room to differ."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, tee
from typing import Any

import numpy as np
from xdsl.dialects import memref
from xdsl.dialects.builtin import AnyFloat, ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from hfusion_xdsl.algebra.functions import float_op_of
from hfusion_xdsl.algebra.ops import F64_ULPS
from hfusion_xdsl.checking.dataflow import Dataflow, written_by
from hfusion_xdsl.checking.rule_arithmetic import arithmetic_of
from hfusion_xdsl.checking.shifted import find_folds, has_open_order
from hfusion_xdsl.dialects import hfusion, triton, tt, upstream
from hfusion_xdsl.dialects.atomics import atomic_of, combiner_of
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.engine.dtypes import Array, bits, dtype_of, finfo, is_float
from hfusion_xdsl.execution.engine.signature import Signature, returns_of
from hfusion_xdsl.execution.engine.values import first_index, show_shape
from hfusion_xdsl.execution.launch import element_name
from hfusion_xdsl.execution.reference.folds import Fold, Shift

_MOST_ULPS = {2: 2, 1: 1}
"""By size in bytes. Rounding to a narrow float hides most of a function's error."""
_FIRST_SHIFTS = 3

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
    name: str | None = field(default=None, compare=False)
    """What the kernel's source calls that output."""

    def __str__(self) -> str:
        name = self.name or self.output
        if not self.count:
            return f"{name} is {self.got}, expected {self.expected}"
        got, expected = str(self.got), str(self.expected)
        if got == expected:
            got, expected = (f"{x} ({bits(np.array(x)):#x})" for x in (self.got, self.expected))
        others = f" ({self.count} elements differ)" if self.count > 1 else ""
        return f"{element_name(name, self.index)} is {got}, expected {expected}{others}"


class Comparison:
    """What one function's outputs may be.

    `rerun` gives the reference's outputs with its folds moved as far as another order could.
    `nudge` gives groups of them, each with some functions off by these relative errors.
    """

    def __init__(
        self,
        module: ModuleOp,
        signature: Signature,
        expected: Outputs,
        rerun: Callable[[dict[Operation, Fold]], Iterable[tuple[Shift, Outputs]]],
        nudge: Callable[[dict[Operation, float]], Iterable[Sequence[Outputs]]],
    ):
        self._module = module
        self._signature = signature
        self._expected = expected
        self._rerun = rerun
        self._nudge = nudge
        self.used_tolerance = False

    def first_mismatch(self, outputs: Outputs) -> Mismatch | None:
        for key, want in self._expected.items():
            got, name = outputs.get(key), self._signature.names.get(key)
            if got is None or got.shape != want.shape or got.dtype != want.dtype:
                return Mismatch(key, (), _describe(got), _describe(want), 0, name)
            wrong = np.asarray(bits(got) != bits(want))
            if wrong.any() and (tolerance := self._tolerances.get(key)) is not None:
                with np.errstate(all="ignore"):
                    wrong = wrong & ~self._close(key, got, want, tolerance)
                self.used_tolerance = True
            if wrong.any():
                at = first_index(wrong)
                return Mismatch(key, at, got[at], want[at], int(np.count_nonzero(wrong)), name)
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

        def admit(runs: Iterable[tuple[Shift, Outputs]]) -> None:
            low = high = np.where(np.isfinite(y), y, np.nan)
            for shift, outputs in runs if key in self._folded and not close.all() else ():
                close[...] |= is_near(outputs[key])
                if not (shift.high or shift.low):
                    moved = outputs[key].astype(np.float64)
                    for end in (moved, y + (y - moved)):
                        end = np.where(np.isfinite(end), end, np.nan)
                        low, high = np.fmin(low, end), np.fmax(high, end)
                    close[...] |= (low < high) & (low - allowed <= x) & (x <= high + allowed)
                if close.all():
                    break

        # A rerun only ever admits more, so the few that usually suffice come first.
        admit(islice(copy(self._shifted), _FIRST_SHIFTS))
        # What follows a function may magnify its error. To first order, those of several add up.
        for runs in copy(self._nudged) if key in self._inexact and not close.all() else ():
            moves = (abs(outputs[key].astype(np.float64) - y) for outputs in runs)
            allowed += np.max([np.zeros(y.shape), *(np.nan_to_num(m, posinf=0) for m in moves)], 0)
            for other in (want, *(outputs[key] for outputs in runs)):
                close |= is_near(other)
            if close.all():
                break
        admit(copy(self._shifted))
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
        return self._outputs_from(value for op in self._folds for value in written_by(op))

    @cached_property
    def _shifted(self) -> Iterator[tuple[Shift, Outputs]]:
        """The reruns, made lazily and cached: iterate over a `copy` of this."""
        return tee(self._rerun(self._folds), 1)[0]

    @cached_property
    def _errors(self) -> dict[Operation, float]:
        """The relative error that each function may have."""
        ops = (op for op in self._module.walk() if len(op.results) == 1 and _ulps(op))
        return {op: _tolerance(v, _ulps(op)) for op in ops if _holds_floats(v := op.results[0])}

    @cached_property
    def _inexact(self) -> set[str]:
        """The outputs that depend on a function."""
        return self._outputs_from(op.results[0] for op in self._errors)

    @cached_property
    def _nudged(self) -> Iterator[Sequence[Outputs]]:
        """As `_shifted`."""
        return tee(self._nudge(self._errors), 1)[0]

    @cached_property
    def _tolerances(self) -> dict[str, float]:
        """By output: a relative tolerance; 0 if only NaNs may differ; no entry if nothing may."""
        flow, ops = self._flow, list(self._module.walk())

        def floats_of(ops: Iterable[Operation]) -> list[SSAValue]:
            return [value for op in ops for value in written_by(op) if _holds_floats(value)]

        sources = defaultdict[float, list[SSAValue]](list)
        sources[0.0] = floats_of(filter(_leaves_nan_open, ops))
        sources[0.0] += (value for op in filter(has_open_order, ops) for value in written_by(op))
        for ulps in set(map(_ulps, ops)) - {0}:
            inexact = floats_of(op for op in ops if _ulps(op) == ulps)
            for value in filter(_holds_floats, flow.downstream(inexact)):
                sources[_tolerance(value, ulps)].append(value)
        # Of those that reach an output, the greatest comes last.
        return {key: each for each in sorted(sources) for key in self._outputs_from(sources[each])}

    def _outputs_from(self, sources: Iterable[SSAValue]) -> set[str]:
        """The keys of the outputs that depend on some values."""
        signature, reached = self._signature, self._flow.downstream(sources)
        keys = {p.key for p in signature.parameters if p.is_memref and p.value in reached}
        for end in returns_of(signature.function):
            returned = zip(signature.returned_keys(len(end.operands)), end.operands)
            keys |= {key for key, value in returned if value in reached}
        return keys


def _describe(array: Array | None) -> str:
    return "missing" if array is None else f"{show_shape(array.shape)} of {array.dtype}"


def _content(value: SSAValue) -> Attribute:
    return tt.pointee_of(value.type) if tt.is_pointer(value.type) else value.type


def _holds_floats(value: SSAValue) -> bool:
    return isinstance(element_of(_content(value)), AnyFloat)


def _tolerance(value: SSAValue, ulps: int) -> float:
    dtype = dtype_of(_content(value))
    if dtype.itemsize == 8:
        ulps = max(ulps, F64_ULPS)
    return min(ulps, _MOST_ULPS.get(dtype.itemsize, ulps)) * float(finfo(dtype).eps)


def _ulps(op: Operation) -> int:
    return entry.ulps if (entry := float_op_of(op)) else arithmetic_of(op).ulps


def _leaves_nan_open(op: Operation) -> bool:
    """Whether IEEE 754 lets the op give any NaN where it gives one."""
    if isinstance(op, tt.AtomicRMWOp):
        return op.kind is not tt.RMWOp.EXCH
    if isinstance(op, tt.DescriptorReduceOp):
        return True
    if isinstance(op, memref.AtomicRMWOp):
        return combiner_of(op) is not None
    if atomic := atomic_of(op):
        return atomic.kind not in (hfusion.AtomicKind.XCHG, hfusion.AtomicKind.CAS)
    if (entry := float_op_of(op)) is None:
        is_listed = isinstance(op, hfusion.CastOp | upstream.ClampFOp | hfusion.Cumulative)
        is_listed |= triton.called_scan(op) is not None
        return is_listed or arithmetic_of(op).leaves_nan_open
    return entry.takes == "floats" and not entry.keeps_nan
