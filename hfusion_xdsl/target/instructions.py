"""What an instruction is, and how one is selected for an expression: by the largest match."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from xdsl.ir import Operation, SSAValue
from xdsl.irdl import IRDLOperation, OptOperandDef

from hfusion_xdsl.algebra.elements import I1, Apply, Element, Kind
from hfusion_xdsl.algebra.nodes import walk


class Timing(NamedTuple):
    """The cycles until an instruction's result is ready, and those for which it holds each port."""

    latency: int
    compute: int = 0
    load: int = 0
    store: int = 0
    shuffle: int = 0
    """Only one compute port moves data between lanes."""


@dataclass(eq=False)
class Operand(Element):
    """In a pattern, the instruction's operand of that number."""

    kind: Kind
    number: int


@dataclass(frozen=True, eq=False)
class Instruction:
    """An op of the vector unit: how long it takes, and what it computes in each lane."""

    op: type[IRDLOperation]
    timing: Timing | str | Callable[[Kind], str]
    """A timing, a key of `Target.timings`, or the key for each kind of result."""
    meaning: Callable[..., Element] | None = None
    """From one element for each operand. With no meaning, no expression selects it."""
    kinds: Sequence[Kind] = ()
    """The kinds of operand for which it may be selected."""
    masks: int = 0
    """How many of the first operands are masks instead."""
    scalars: int = 0
    """How many of the last operands are scalars, not registers."""
    is_masked: bool = True
    """Whether a mask of the lanes to compute follows the operands."""
    flags: tuple[Element, ...] = ()
    """Constants that follow that mask."""
    build: Callable[..., Operation] | None = None
    """From the values and `register_bytes`, an op with attributes or a result of another type."""
    permutation: Callable[[int, int], int] | None = None
    """In place of a meaning: from a lane and the number of lanes, the lane that it gets."""
    gives_second: bool = False
    """Whether the op has two results, and the meaning is that of the second."""

    @cached_property
    def arity(self) -> int:
        return len(inspect.signature(self.meaning).parameters) if self.meaning else 0

    def pattern(self, kind: Kind) -> Element:
        assert self.meaning is not None
        return self.meaning(
            *(Operand(I1 if n < self.masks else kind, n) for n in range(self.arity))
        )

    def make(self, values: Sequence[SSAValue], register_bytes: int) -> Operation:
        """The op, from its operands, its mask and its flags."""
        if self.build is not None:
            return self.build(*values, register_bytes=register_bytes)
        given, definitions = iter(values), self.op.get_irdl_definition().operands
        operands = [None if isinstance(d, OptOperandDef) else next(given) for _, d in definitions]
        types = [values[self.masks].type] * (1 + self.gives_second)
        return self.op.build(operands=operands, result_types=types)


def required_operands(op: type[IRDLOperation]) -> int:
    return sum(not isinstance(each, OptOperandDef) for _, each in op.get_irdl_definition().operands)


class Match(NamedTuple):
    instruction: Instruction
    operands: tuple[Element, ...]
    size: int
    """How many scalar ops it covers."""


class _Candidate(NamedTuple):
    instruction: Instruction
    pattern: Apply
    size: int
    constants: int


def _never(element: Element) -> bool:
    return False


class InstructionSet:
    """A target's instructions, by op and by the root of their patterns."""

    def __init__(self, instructions: Iterable[Instruction], timings: Mapping[str, Timing]):
        self._timings = timings
        self.by_op: dict[type[Operation], Instruction] = {}
        self._by_root: dict[tuple[str, str, Kind], list[_Candidate]] = {}
        for instruction in instructions:
            self.by_op[instruction.op] = instruction
            for pattern in map(instruction.pattern, instruction.kinds):
                if isinstance(pattern, Apply):
                    nodes = walk([pattern])
                    size = sum(isinstance(node, Apply) for node in nodes)
                    constants = len(nodes) - size - instruction.arity
                    # Of equals, the later entry wins, so that one can be overridden.
                    found = self._by_root.setdefault(_root(pattern), [])
                    found.insert(0, _Candidate(instruction, pattern, size, constants))
        for found in self._by_root.values():
            found.sort(key=lambda c: (c.size, c.constants, c.instruction.scalars), reverse=True)

    def timing(self, instruction: Instruction, kind: Kind) -> Timing:
        """Of an instruction whose result has that kind."""
        timing = self._timings.get(instruction.op.name, instruction.timing)
        if isinstance(timing, Timing):
            return timing
        return self._timings[timing if isinstance(timing, str) else timing(kind)]

    def matches(
        self, node: Element, is_scalar: Callable[[Element], bool] = _never
    ) -> Iterator[Match]:
        """The instructions that compute `node`, largest first. `is_scalar` tells the values that
        may be scalar operands."""
        candidates = self._by_root.get(_root(node), ()) if isinstance(node, Apply) else ()
        for instruction, pattern, size, _ in candidates:
            for bound in _bindings(pattern, node, {}):
                operands = tuple(bound[number] for number in range(instruction.arity))
                if all(map(is_scalar, operands[len(operands) - instruction.scalars :])):
                    yield Match(instruction, operands, size)
                    break


def _root(node: Apply) -> tuple[str, str, Kind]:
    return node.name, node.predicate, node.kind


_Bound = dict[int, Element]


def _bindings(pattern: Element, node: Element, bound: _Bound) -> Iterator[_Bound]:
    """Each way to extend `bound` so that the pattern is `node`. Operands that commute may swap."""
    if isinstance(pattern, Operand):
        if pattern.kind is node.kind and bound.get(pattern.number, node) is node:
            yield bound | {pattern.number: node}
    elif not isinstance(pattern, Apply):
        if pattern is node:
            yield bound
    elif isinstance(node, Apply) and _root(node) == _root(pattern):
        yield from _each_binding(pattern.operands, node.operands, bound)
        if node.op.is_associative:
            yield from _each_binding(pattern.operands, node.operands[::-1], bound)


def _each_binding(
    patterns: Sequence[Element], nodes: Sequence[Element], bound: _Bound
) -> Iterator[_Bound]:
    if not patterns:
        yield bound
        return
    for more in _bindings(patterns[0], nodes[0], bound):
        yield from _each_binding(patterns[1:], nodes[1:], more)
