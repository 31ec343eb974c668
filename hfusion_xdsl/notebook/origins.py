"""Which lines of source an op comes from, by its location.

The passes give all ops of a loop nest one location: that of the op whose value the nest stores. The
ops that were fused into it leave none, and are found by following the data in the source program.
"""

import ast
import linecache
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from xdsl.dialects.builtin import MemRefType, ModuleOp, ShapedType, SymbolRefAttr
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import IsTerminator

from hfusion_xdsl.dialects.effects import own_effects, viewed
from hfusion_xdsl.execution.engine.signature import Signature, functions_of
from hfusion_xdsl.locations import Position, Source, positions

Origin: TypeAlias = tuple[Position, ...]
"""An op's place in the IR that it was read from, or else in Python, followed by the calls that
led there. Empty if the op has no location."""


def origin_of(op: Operation) -> Origin:
    found = tuple(positions(op.location))
    return tuple(at for at in found if isinstance(at.file, Source)) or found


def reachable(module: ModuleOp, name: str) -> list[Operation]:
    """A function, and those that it refers to."""
    functions = functions_of(module)
    found = [functions[name]]
    for function in found:
        for op in function.walk():
            for attribute in (*op.properties.values(), *op.attributes.values()):
                if isinstance(attribute, SymbolRefAttr):
                    other = functions.get(attribute.string_value())
                    found += [] if other is None or other in found else [other]
    return found


def output_origins(source: Operation, lowered: Operation) -> dict[SSAValue, set[Origin]]:
    """For each memref argument and returned value of a function, the code that writes it."""
    keys: dict[SSAValue, str] = {each.value: each.key for each in Signature(lowered).parameters}
    writers = defaultdict[str | None, set[Origin]](set)
    for op in lowered.walk():
        for buffer in map(viewed, own_effects(op).writes):
            writers[keys.get(buffer)].add(origin_of(op))
    signature, end = Signature(source), source.regions[0].blocks[-1].last_op
    outputs: list[tuple[SSAValue, str]] = [(each.value, each.key) for each in signature.parameters]
    outputs += zip(end.operands, signature.returned_keys(len(end.operands))) if end else ()
    return {value: writers[key] for value, key in outputs}


def fused_into(
    function: Operation, kept: Container[Origin], outputs: Mapping[SSAValue, set[Origin]]
) -> dict[Operation, set[Origin]]:
    """For each op, the origins of the code that does its work, among those that lowering `kept`.

    That is its own origin if it was kept. If not, it is those of the ops that use its data and of
    the code that writes its `outputs`, or else that of the loop around it.
    """
    homes: dict[Operation, set[Origin]] = {}
    readers = defaultdict[SSAValue, set[Origin]](set)

    def visit(block: Block, outer: set[Origin]) -> None:
        for op in reversed(block.ops):
            effects, found = own_effects(op), set[Origin]()
            if (origin := origin_of(op)) in kept and not op.has_trait(IsTerminator):
                found.add(origin)
            elif _handles_data(op):
                for value in (*op.results, *map(viewed, effects.writes)):
                    found.update(readers[value], outputs.get(value, ()))
                for result in op.results:
                    found.update(*(homes.get(use.operation, ()) for use in result.uses))
            homes[op] = found or outer
            for buffer in effects.reads:
                readers[viewed(buffer)] |= found
            for inner in (inner for region in op.regions for inner in region.blocks):
                visit(inner, homes[op])

    for block in reversed(function.regions[0].blocks):
        visit(block, set())
    return homes


def _handles_data(op: Operation) -> bool:
    """Constants, allocations, views and the arithmetic of addresses do not."""
    if not op.operands or any(isinstance(type, MemRefType) for type in op.result_types):
        return False
    return any(isinstance(type, ShapedType) for type in (*op.operand_types, *op.result_types))


class Excerpt(NamedTuple):
    """Consecutive lines of one file."""

    file: str
    first: int
    lines: list[str]

    @property
    def is_ir(self) -> bool:
        return isinstance(self.file, Source)


def excerpts(functions: Iterable[Operation]) -> list[Excerpt]:
    """The text of the functions that these come from, as far as it can be had."""
    wanted = defaultdict[str, set[int]](set)
    for function in functions:
        used = defaultdict[str, set[int]](set)
        for op in function.walk():
            for at in origin_of(op):
                used[at.file].add(at.line)
        for file, numbers in used.items():
            extent = _ir_extent if isinstance(file, Source) else _python_extent
            wanted[file].update(extent(_lines_of(file), numbers))
    return [each for file, numbers in wanted.items() for each in _consecutive(file, numbers)]


def _lines_of(file: str) -> list[str]:
    if isinstance(file, Source):
        return file.text.split("\n")
    Position(file, 1, 1).source_line()  # This puts an ordinary file in the cache, and no other.
    lines = linecache.getlines(file) if file in linecache.cache else []
    return [line.rstrip("\r\n") for line in lines]


def _ir_extent(lines: list[str], numbers: Collection[int]) -> Iterable[int]:
    """From the comment above a function to its closing brace."""
    first, last = min(numbers), max(numbers)
    while first > 1 and lines[first - 2].lstrip().startswith("//"):
        first -= 1
    closes = last < len(lines) and lines[last].lstrip().startswith("}")
    return range(first, last + closes + 1)


def _python_extent(lines: list[str], numbers: Collection[int]) -> Iterator[int]:
    """The lines, each with the whole of the innermost function around it."""
    spans: list[range] = []
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse("\n".join(lines))):
            if isinstance(node, ast.FunctionDef):
                first = min(each.lineno for each in (node, *node.decorator_list))
                spans.append(range(first, (node.end_lineno or first) + 1))
    for number in numbers:
        yield from min((span for span in spans if number in span), key=len, default=[number])


def _consecutive(file: str, numbers: Iterable[int]) -> list[Excerpt]:
    lines, found = _lines_of(file), list[Excerpt]()
    for number in sorted(number for number in numbers if 0 < number <= len(lines)):
        if not found or found[-1].first + len(found[-1].lines) < number:
            found.append(Excerpt(file, number, []))
        found[-1].lines.append(lines[number - 1])
    return found
