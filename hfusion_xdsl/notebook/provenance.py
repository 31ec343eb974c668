"""Finds the input elements that an output element depends on, by running the program.

The engines track undefined elements through every op. So a run in which some inputs are marked
undefined shows which outputs they reach, while all values stay as they were. Two runs for each bit
of an index then spell out the index of a source.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from hfusion_xdsl.diagnostics import CompileError, collect_remarks
from hfusion_xdsl.execution.a5 import Simulator
from hfusion_xdsl.execution.engine.closures import Engine
from hfusion_xdsl.execution.engine.dtypes import BOOL, Array
from hfusion_xdsl.execution.engine.limits import Meter
from hfusion_xdsl.execution.engine.memory import UNDEFINED_WORD, MemRef
from hfusion_xdsl.execution.engine.signature import Signature
from hfusion_xdsl.execution.engine.values import ELEMENTS_PER_STEP, Tensor
from hfusion_xdsl.execution.launch import Grid, launch
from hfusion_xdsl.execution.reference import Reference
from hfusion_xdsl.levels import level_of

BUDGET = 16_000_000
"""Steps, over all runs."""
_STEPS_TO_BUILD_AN_OP = 100
_STEPS_OF_AN_A5_OP = 20
_MAX_CANDIDATES = 16
_MAX_SINGLE_RUNS = 256

Index = tuple[int, ...]
Cell = tuple[str, Index]
"""An output's key, and an index into it."""


@dataclass(frozen=True)
class Region:
    """Several elements of an input, too many to list, between these indices."""

    first: Index
    last: Index


class _Probe(Engine):
    """Marks elements of one input before a run, and takes the marks off the outputs after it."""

    signature: Signature
    marked: dict[str, Array]
    reached: dict[str, Array]

    def launch(self, function: Operation, arguments: Sequence[Any]) -> list[Any]:
        named = list(zip((each.key for each in self.signature.parameters), arguments))
        results = super().launch(function, [self._mark(*each) for each in named])
        keys = self.signature.returned_keys(len(results))
        if self.block_index == self.block_count - 1:
            for key, value in named:
                if isinstance(value, MemRef):
                    self._unmark(key, value)
        return [self._unmark(key, value) for key, value in zip(keys, results)]

    def _mark(self, key: str, value: Any) -> Any:
        if (marks := self.marked.get(key)) is None:
            return value
        if isinstance(value, Tensor):
            return Tensor(value.data, marks)
        if not isinstance(value, MemRef):
            return None
        if self.block_index == 0:
            words = value.windows("write")[1]
            words[marks.reshape(words.shape)] = UNDEFINED_WORD[value.dtype.itemsize]
        return value

    def _unmark(self, key: str, value: Any) -> Any:
        if isinstance(value, MemRef):
            words = value.windows("read")[1]
            self.reached[key], words[...] = np.asarray(words != 0), 0
            return value
        if isinstance(value, Tensor):
            self.reached[key] = value.mask()
            return Tensor(value.data)
        self.reached[key] = np.array(value is None)
        return 0


class _ReferenceProbe(_Probe, Reference):
    pass


class _SimulatorProbe(_Probe, Simulator):
    pass


class Tracer:
    """Runs one program on one set of inputs, many times, within the budget."""

    def __init__(
        self, module: ModuleOp, signature: Signature, inputs: dict[str, Array], grid: Grid
    ):
        self._module, self._signature, self._inputs, self._grid = module, signature, inputs, grid
        is_a5 = level_of(module) == "a5"
        self._probe = _SimulatorProbe if is_a5 else _ReferenceProbe
        engine = (Simulator if is_a5 else Reference)(module, Meter())
        with collect_remarks():
            self.outputs = launch(engine, signature, inputs, grid)
        cost = engine.meter.steps * (_STEPS_OF_AN_A5_OP if is_a5 else 1)
        cost += sum(array.size for array in inputs.values()) // ELEMENTS_PER_STEP
        cost += _STEPS_TO_BUILD_AN_OP * sum(1 for _ in module.walk())
        self._runs_left = BUDGET // cost

    def can_afford(self, key: str) -> bool:
        return 1 + 2 * len(_bits(self._inputs[key].shape)) <= self._runs_left

    def sources(self, key: str, cells: Sequence[Cell]) -> dict[Cell, list[Index] | Region] | None:
        """For each of `cells` that an input reaches, which of its elements do.

        Gives `None` for an input that decides addresses or control flow.
        """
        shape = self._inputs[key].shape
        try:
            cells = self._reached(key, np.ones(shape, BOOL), cells) if math.prod(shape) else []
            choices = {cell: [[0] for _ in shape] for cell in cells}
            counters: tuple[Array, ...] = np.indices(shape, np.int64, sparse=True)
            for dim, bit in _bits(shape) if cells else ():
                is_set: Array = np.broadcast_to(counters[dim] & bit != 0, shape)
                zeros, ones = (set(self._reached(key, m, cells)) for m in (~is_set, is_set))
                for cell, known in choices.items():
                    lower = known[dim] if cell in zeros or cell not in ones else []
                    upper = [n + bit for n in known[dim] if n + bit < shape[dim] and cell in ones]
                    known[dim] = _thinned(lower + upper)
            return self._settle(key, choices)
        except CompileError:
            return None

    def _settle(
        self, key: str, choices: dict[Cell, list[list[int]]]
    ) -> dict[Cell, list[Index] | Region]:
        """Decide which candidates are sources. One or two must all be, since only a source can
        set a bit. With more, the bits of several sources mix, so each gets a run of its own."""
        found: dict[Cell, list[Index] | Region] = {}
        tried: dict[Index, set[Cell]] = {}
        allowed = min(_MAX_SINGLE_RUNS, self._runs_left // len(self._inputs))
        for cell, known in choices.items():
            few = math.prod(map(len, known)) <= _MAX_CANDIDATES
            candidates = list(product(*known)) if few else []
            untried = [index for index in candidates if index not in tried]
            if len(candidates) in (1, 2):
                found[cell] = candidates
            elif candidates and len(tried) + len(untried) <= allowed:
                for index in untried:
                    marks = np.zeros(self._inputs[key].shape, BOOL)
                    marks[index] = True
                    tried[index] = set(self._reached(key, marks, choices))
                found[cell] = [index for index in candidates if cell in tried[index]]
            else:
                found[cell] = Region(tuple(map(min, known)), tuple(map(max, known)))
        return found

    def _reached(self, key: str, marks: Array, cells: Iterable[Cell]) -> list[Cell]:
        self._runs_left -= 1
        probe = self._probe(self._module, Meter())
        probe.signature, probe.marked, probe.reached = self._signature, {key: marks}, {}
        with collect_remarks():
            launch(probe, self._signature, self._inputs, self._grid)
        reached = {k: probe.reached[k].reshape(array.shape) for k, array in self.outputs.items()}
        return [cell for cell in cells if reached[cell[0]][cell[1]]]


def _bits(shape: Sequence[int]) -> list[tuple[int, int]]:
    """Each dim with each bit that its indices have, from the highest down."""
    return [
        (dim, 1 << place)
        for dim, size in enumerate(shape)
        for place in reversed(range(max(size - 1, 0).bit_length()))
    ]


def _thinned(candidates: list[int]) -> list[int]:
    """Cut a list to one more than `_MAX_CANDIDATES`, and keep its least and its greatest."""
    ordered = sorted(candidates)
    return ordered[:_MAX_CANDIDATES] + ordered[_MAX_CANDIDATES:][-1:]
