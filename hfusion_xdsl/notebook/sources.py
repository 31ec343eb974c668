"""Where each output element came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from string import ascii_lowercase

import numpy as np

from hfusion_xdsl.checking.inputs import Inputs
from hfusion_xdsl.checking.runner import as_grid
from hfusion_xdsl.execution.engine.dtypes import Array, bits
from hfusion_xdsl.execution.engine.signature import Parameter
from hfusion_xdsl.execution.engine.values import show_shape
from hfusion_xdsl.execution.launch import element_name
from hfusion_xdsl.html.markup import (
    GREY,
    Figure,
    Html,
    caption,
    fill,
    join,
    note,
    series,
    shade,
    tag,
)
from hfusion_xdsl.notebook import grids
from hfusion_xdsl.notebook.grids import as_matrix, commas, indices, number, unflatten
from hfusion_xdsl.notebook.programs import Program, prepare
from hfusion_xdsl.notebook.provenance import Cell, Index, Region, Tracer
from hfusion_xdsl.target import Target

_ROWS, _COLUMNS = 8, 16
_INPUT_ROWS, _INPUT_COLUMNS = 16, 24
_MAX_OUTPUTS = 8
_MAX_LABELS = 6


@dataclass
class _Sheet:
    """The part of an array that is shown."""

    array: Array
    rows: grids.Picked
    columns: grids.Picked

    def index(self, row: int, column: int) -> Index:
        return unflatten(row * as_matrix(self.array.shape)[1] + column, self.array.shape)

    def shown(self) -> list[Index]:
        return [self.index(r, c) for r in indices(self.rows) for c in indices(self.columns)]

    def draw(self, title: Html, cells: dict[Index, Html]) -> Html:
        shape = self.array.shape
        cut = ", cut down" if None in self.rows + self.columns else ""
        rows = grids.grid(
            self.rows,
            self.columns,
            lambda row: commas(unflatten(row, shape[:-1])),
            lambda row, column: cells[self.index(row, column)],
        )
        heading = caption(title, f" {show_shape(shape)} {self.array.dtype}{cut}")
        return tag("div", heading, grids.table([grids.header(self.columns), *rows]), cls="beside")


@dataclass
class _Input:
    """An input that reaches an output. Its elements are named by a letter and a row-major count."""

    parameter: Parameter
    place: int
    array: Array
    sources: dict[Cell, list[Index] | Region]
    shades: dict[Index, float] = field(default_factory=dict[Index, float])

    @property
    def letter(self) -> str:
        return ascii_lowercase[self.place % 26] * (1 + self.place // 26)

    def flat(self, index: Index) -> int:
        return int(np.ravel_multi_index(index, self.array.shape)) if index else 0

    def label(self, index: Index) -> str:
        return f"{self.letter}{self.flat(index) if index else ''}"

    def style(self, index: Index) -> str:
        return fill(series(self.place), self.shades[index])

    def describe(self, index: Index) -> str:
        return f"{element_name(self.parameter.name, index)} = {number(self.array[index])}"

    def draw(self) -> Html:
        used: list[Index] = []
        regions = {found for found in self.sources.values() if isinstance(found, Region)}
        for found in self.sources.values():
            used += (found.first, found.last) if isinstance(found, Region) else found
        height, width = as_matrix(self.array.shape)
        sheet = _Sheet(
            self.array,
            grids.pick(height, (self.flat(index) // width for index in used), _INPUT_ROWS),
            grids.pick(width, (self.flat(index) % width for index in used), _INPUT_COLUMNS),
        )
        # The shade follows the column, or the row if all sources share their column.
        axis = slice(-1, None) if len({index[-1:] for index in used}) > 1 else slice(None)
        within = [i for i in sheet.shown() if any(_holds(region, i) for region in regions)]
        order = sorted({index[axis] for index in used + within})
        ranks = {key: rank / max(len(order) - 1, 1) for rank, key in enumerate(order)}
        self.shades = {index: shade(ranks[index[axis]]) for index in used + within}
        cells = {
            index: tag(
                "td",
                self.label(index),
                style=self.style(index) if index in self.shades else "opacity:0.5",
                title=self.describe(index),
            )
            for index in sheet.shown()
        }
        return sheet.draw(join(tag("b", self.letter), f" is {_name(self.parameter)},"), cells)

    def chips(self, cell: Cell) -> Iterator[tuple[str, str, str]]:
        """A label, a style and a description for each source of an output element."""
        found = self.sources.get(cell, [])
        if isinstance(found, Region):
            text = f"several from {self.parameter.name}{list(found.first)} to {list(found.last)}"
            yield (
                f"{self.label(found.first)}…{self.flat(found.last)}",
                self.style(found.first),
                text,
            )
        else:
            yield from ((self.label(i), self.style(i), self.describe(i)) for i in found)


def _name(parameter: Parameter) -> str:
    hint = parameter.value.name_hint
    return f"%{hint} ({parameter.key})" if hint else parameter.key


def _holds(region: Region, index: Index) -> bool:
    return all(low <= at <= high for low, at, high in zip(region.first, index, region.last))


def show_sources(
    program: Program,
    inputs: Inputs | None = None,
    *,
    grid: int | Sequence[int] = 1,
    function: str | None = None,
    size: int | None = None,
    target: Target | None = None,
) -> Figure:
    """The input elements that each output element comes from, found by running the program."""
    module, signature, arrays = prepare(program, inputs, function, size, target)
    tracer = Tracer(module, signature, arrays, as_grid(grid))
    outputs = {
        key: _head_and_tail(array)
        for key, array in tracer.outputs.items()
        if key not in arrays or not np.array_equal(bits(array), bits(arrays[key]))
    }
    notes = [] if outputs else ["The program returns nothing, and changes no argument."]
    if len(outputs) > _MAX_OUTPUTS:
        notes.append(f"Cut to the first {_MAX_OUTPUTS} of {len(outputs)} outputs.")
        outputs = dict(list(outputs.items())[:_MAX_OUTPUTS])
    cells = [(key, index) for key, sheet in outputs.items() for index in sheet.shown()]
    traced: list[_Input] = []
    for parameter in signature.inputs if cells else ():
        if not tracer.can_afford(key := parameter.key):
            notes.append(f"Cut: tracing {key} would take too long. Try smaller shapes.")
        elif (sources := tracer.sources(key, cells)) is None:
            notes.append(
                f"{_name(parameter)} decides addresses or control flow, and is not traced."
            )
        elif sources:
            traced.append(_Input(parameter, len(traced), arrays[key], sources))
    parts = [each.draw() for each in traced]
    for key, sheet in outputs.items():
        drawn = {i: _output_cell((key, i), sheet.array, traced) for i in sheet.shown()}
        parts.append(tag("div", sheet.draw(join(tag("b", key), ","), drawn)))
    if any(isinstance(found, Region) for each in traced for found in each.sources.values()):
        notes.append("a0…9 stands for several elements, none outside the box from a0 to a9.")
    if cells:
        notes.append(
            "Each output element names its sources; one with none shows its value. "
            "Point at a cell for indices and values."
        )
    return Figure("Where each element comes from", join(parts, map(note, notes)))


def _head_and_tail(array: Array) -> _Sheet:
    height, width = as_matrix(array.shape)
    return _Sheet(array, grids.ends(height, _ROWS), grids.ends(width, _COLUMNS))


def _output_cell(cell: Cell, array: Array, traced: list[_Input]) -> Html:
    chips = [chip for each in traced for chip in each.chips(cell)]
    value = number(array[cell[1]])
    title = "\n".join([f"{element_name(*cell)} = {value}", *(f"← {text}" for *_, text in chips)])
    if len(chips) < 2:
        label, style, _ = chips[0] if chips else (value, fill(GREY, 0.15), "")
        return tag("td", label, style=style, title=title)
    stack = [tag("div", label, style=style) for label, style, _ in chips[:_MAX_LABELS]]
    more = f"+{len(chips) - _MAX_LABELS}" if len(chips) > _MAX_LABELS else ""
    return tag("td", stack, more, style="padding:3px 1px", title=title)
