"""Compares the outputs of two runs: bit for bit, but where the program leaves room to differ."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from xdsl.dialects import affine, func, memref
from xdsl.dialects.builtin import AnyFloat, ModuleOp
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.execution.dataflow import Dataflow, written_by
from hfusion_xdsl.execution.dtypes import Array, bits, dtype_of, finfo, is_float
from hfusion_xdsl.execution.launch import element_name
from hfusion_xdsl.execution.reference.functions import INEXACT, function_of
from hfusion_xdsl.execution.signature import Signature, functions_of
from hfusion_xdsl.execution.values import first_index, show_shape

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
_LOADS = (memref.LoadOp, affine.LoadOp)
_STORES = (memref.StoreOp, affine.StoreOp)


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

    `shifted` reruns the reference with its float sums moved as far as another order could.
    """

    def __init__(
        self,
        module: ModuleOp,
        signature: Signature,
        expected: Outputs,
        shifted: Callable[[], Iterable[Outputs]],
    ):
        self._module = module
        self._signature = signature
        self._expected = expected
        self._shifted = shifted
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
        close = np.asarray(np.isnan(x) & np.isnan(y))
        if not tolerance:
            return close
        allowed: Any = 0.0
        if is_float(want.dtype) and (finite := np.isfinite(y)).any():
            typical = np.median(abs(y[finite])) + float(finfo(want.dtype).smallest_normal)
            allowed = np.where(finite, tolerance * (abs(y) + typical), 0)
        close |= (got == want) | ((abs(x - y) <= allowed) & (allowed > 0))
        if not close.all() and self._has_sum:
            reach = np.zeros(y.shape)
            for other in self._shifted():
                reach = np.fmax(reach, abs(other[key].astype(np.float64) - y))
            close |= (reach > 0) & (abs(x - y) <= allowed + reach)
        return close

    @cached_property
    def _has_sum(self) -> bool:
        return any(op.name.endswith(".reduce") for op in self._module.walk())

    @cached_property
    def _tolerances(self) -> dict[str, float]:
        """By output: a relative tolerance; 0 if only NaNs may differ; no entry if nothing may."""
        flow, defined = Dataflow(self._module), functions_of(self._module)
        floats = {op: list(filter(_holds_floats, written_by(op))) for op in self._module.walk()}
        floats = {op: values for op, values in floats.items() if values}
        levels = [(0.0, [v for op in floats if function_of(op) in _ARITHMETIC for v in floats[op]])]
        inexact = (v for op in floats if _is_inexact(op, flow, defined) for v in floats[op])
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


def _is_inexact(op: Operation, flow: Dataflow, defined: Mapping[str, Operation]) -> bool:
    """A division, a transcendental function, or a step of a running sum or product."""
    if isinstance(op, func.CallOp):
        name = op.callee.string_value()
        return name not in defined and not name.startswith("triton_")
    if function_of(op) in INEXACT:
        return True
    if op.name not in ("arith.addf", "arith.mulf") or (parent := op.parent_op()) is None:
        return False
    if parent.name.endswith(".reduce"):
        return True
    if parent.name == "linalg.generic":
        return "reduction" in str(parent.properties["iterator_types"])
    if not isinstance(op.results[0].type, AnyFloat):
        return False
    if _accumulates_in_memory(op, flow):
        return True
    return bool(parent.results) and not flow.downstream(op.results).isdisjoint(op.operands)


def _accumulates_in_memory(op: Operation, flow: Dataflow) -> bool:
    """Whether the result goes back where an operand came from, on every trip of some loop."""
    loaded = [value.owner.memref for value in op.operands if isinstance(value.owner, _LOADS)]
    for store in (use.operation for use in op.results[0].uses):
        if isinstance(store, _STORES) and store.memref in loaded:
            loop = store.parent_op()
            while loop is not None:
                counters = loop.regions[0].block.args[:1] if loop.name.endswith(".for") else ()
                if counters and flow.downstream(counters).isdisjoint(store.indices):
                    return True
                loop = loop.parent_op()
    return False


def _outputs(signature: Signature) -> list[tuple[str, SSAValue]]:
    held = [(p.key, p.value) for p in signature.parameters if p.is_memref]
    terminator = signature.function.regions[0].blocks[0].last_op
    returned = terminator.operands if terminator else ()
    return [*held, *zip(signature.returned_keys(len(returned)), returned)]
