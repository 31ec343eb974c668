"""Registers, lane by lane, through one call of a vector function."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import func, vector
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.execution.a5.statistics import Snapshot
from hfusion_xdsl.execution.arrays import Inputs
from hfusion_xdsl.execution.dtypes import BOOL, dtype_of
from hfusion_xdsl.execution.values import Tensor
from hfusion_xdsl.notebook import grids
from hfusion_xdsl.notebook.markup import (
    GREY,
    Figure,
    Html,
    fill,
    join,
    note,
    plural,
    series,
    shade,
    tag,
)
from hfusion_xdsl.notebook.programs import Program, trace_of
from hfusion_xdsl.report import Report

_LANES = 16
_MAX_ROWS = 64

Stretch = list[Snapshot]
"""The vector ops of one run through a block, up to a nested loop."""


def show_registers(
    program: Program | Report,
    inputs: Inputs | None = None,
    *,
    call: int = 0,
    iterations: Sequence[int] = (0, -1),
    lanes: Sequence[int] | None = None,
    **options: Any,
) -> Figure:
    """What each vector op gives, in some `iterations` of the loops of one `call`.

    Negative numbers count from the end. The options are those of `run`.
    """
    trace = trace_of(program, inputs, options)
    if not (calls := _calls(trace.registers)):
        return Figure("Registers", note("No vector instruction ran."))
    if not -len(calls) <= call < len(calls):
        raise CompileError(f"there is no call {call}: the trace has {plural(len(calls), 'call')}")
    stretches = calls[call]
    shown = list(_chosen(stretches, iterations))
    names = _names(snapshot for _, stretch in shown for snapshot in stretch)
    lines = [
        (title, [line for s in stretch for line in _lines(s, names)]) for title, stretch in shown
    ]
    everything = [line for _, group in lines for line in group]
    width = max((len(value.data) for _, value, _ in everything), default=0)
    if lanes is None:
        columns = grids.pick(width, _telling_lanes(everything, width), _LANES + 4)
    else:
        columns = grids.pick(width + 1, lanes, min(len(lanes), width))[:-1]
    rows, colours, left = [grids.header(columns, corner="lane")], _Colours(columns), _MAX_ROWS
    for title, group in lines:
        if left > 0:
            rows.append(tag("tr", tag("th", tag("b", title), colspan=str(len(columns) + 1))))
            rows += [colours.row(*line) for line in group[:left]]
        left -= len(group)
    notes = ["Equal values share a colour. ● is an active lane, · an inactive one, ? undefined."]
    if len(shown) < len(stretches) or None in columns:
        notes.append("Cut down: choose others with call=, iterations= and lanes=.")
    if left < 0:
        notes.append(f"Cut to the first {_MAX_ROWS} of {len(everything)} rows.")
    if trace.registers_are_cut and stretches is calls[-1]:
        notes.append("The trace is cut, and ends within this call.")
    title = (
        f"Registers in call {call % len(calls)}, of @{_function(stretches[0][0].op).sym_name.data}"
    )
    return Figure(title, join(grids.table(rows, "lanes"), map(note, notes)))


def _function(op: Operation) -> func.FuncOp:
    parent = op.parent_op()
    assert parent is not None
    return parent if isinstance(parent, func.FuncOp) else _function(parent)


def _in_loop(op: Operation) -> bool:
    return not isinstance(op.parent_op(), func.FuncOp)


def _calls(snapshots: list[Snapshot]) -> list[list[Stretch]]:
    """A call starts when the function changes, or when it is back at an op outside its loops."""
    calls: list[list[Stretch]] = []
    seen: set[Operation] = set()
    for snapshot in snapshots:
        op, last = snapshot.op, calls[-1][-1] if calls else []
        if (
            not last
            or _function(op) is not _function(last[0].op)
            or (op in seen and not _in_loop(op))
        ):
            calls.append([[]])
            seen.clear()
        elif op.parent is not last[0].op.parent or op is last[0].op:
            calls[-1].append([])
        calls[-1][-1].append(snapshot)
        seen.add(op)
    return calls


def _chosen(stretches: list[Stretch], iterations: Sequence[int]) -> Iterator[tuple[str, Stretch]]:
    """What is outside the loops, and the wanted runs of each loop body, with a title for each."""
    runs: dict[Operation, list[int]] = {}
    for place, stretch in enumerate(stretches):
        runs.setdefault(stretch[0].op, []).append(place)
    loops = list(dict.fromkeys(op.parent for op in runs if _in_loop(op)))
    titles: dict[int, str] = {}
    for first, places in runs.items():
        if not _in_loop(first):
            titles[places[0]] = "outside the loops"
            continue
        loop = f"loop {loops.index(first.parent)}, " if len(loops) > 1 else ""
        for n in (n % len(places) for n in iterations if -len(places) <= n < len(places)):
            titles[places[n]] = f"{loop}iteration {n} of {len(places)}"
    return ((titles[place], stretches[place]) for place in sorted(titles))


def _vectors(values: Sequence[SSAValue]) -> list[SSAValue]:
    """A bitcast is no instruction, so it stands for its source."""
    found: list[SSAValue] = []
    for value in values:
        while isinstance(value.owner, vector.BitcastOp):
            value = value.owner.source
        if isinstance(value.type, VectorType):
            found.append(value)
    return found


def _names(snapshots: Iterator[Snapshot]) -> dict[SSAValue, str]:
    """v0, v1, ... for vectors and m0, m1, ... for masks."""
    names: dict[SSAValue, str] = {}
    for snapshot in snapshots:
        for value in _vectors((*snapshot.op.operands, *snapshot.op.results)):
            kind = "m" if dtype_of(value.type) == BOOL else "v"
            names.setdefault(value, f"{kind}{sum(name[0] == kind for name in names.values())}")
    return names


Line = tuple[Html, Tensor, Tensor | None]
"""A label, the lanes of a register, and for a store its mask."""


def _lines(snapshot: Snapshot, names: dict[SSAValue, str]) -> Iterator[Line]:
    op = snapshot.op
    operands = ", ".join(names[value] for value in _vectors(op.operands))
    text = join(tag("span", op.name.removeprefix("ave.hir."), cls="op"), f" {operands}")
    for place, (value, content) in enumerate(zip(_vectors(op.results), snapshot.results)):
        what = text if place == 0 else "its second result"
        yield join(tag("span", names[value], cls="value"), " = ", what), content, None
    if isinstance(op, ave.MaskedStoreOp):
        mask, content = snapshot.operands
        yield text, content, mask


def _telling_lanes(lines: list[Line], width: int) -> Iterator[int]:
    """The first lanes, those where a mask ends, and the last."""
    yield from range(_LANES * 3 // 4)
    for _, value, _ in lines:
        if value.data.dtype == BOOL and 0 < (count := np.count_nonzero(value.data)) < width:
            yield from (int(count) - 1, int(count))
    for count in sorted({len(value.data) for _, value, _ in lines}, reverse=True):
        yield from (count - 2, count - 1)


class _Colours:
    """A value keeps the colour of the row and lane in which it was first seen."""

    def __init__(self, columns: grids.Picked):
        self._columns = columns
        self._styles: dict[tuple[object, bytes], str] = {}
        self._series = 0

    def row(self, label: Html, value: Tensor, mask: Tensor | None) -> Html:
        known = len(self._styles)
        drawn = grids.row(label, self._columns, lambda lane: self._cell(value, mask, lane))
        self._series += len(self._styles) > known
        return drawn

    def _cell(self, value: Tensor, mask: Tensor | None, lane: int) -> Html:
        if lane >= len(value.data):
            return tag("td")
        if mask is not None and not _is_active(mask, lane, len(value.data)):
            return tag("td", "·")
        if value.mask()[lane]:
            return tag("td", "?", style=fill(GREY, 0.15))
        content = value.data[lane]
        if value.data.dtype == BOOL:
            return tag("td", "●" if content else "·")
        style = fill(series(self._series), shade(self._columns.index(lane) / len(self._columns)))
        style = self._styles.setdefault((value.data.dtype, content.tobytes()), style)
        return tag("td", grids.number(content), style=style)


def _is_active(mask: Tensor, lane: int, lanes: int) -> bool:
    """A mask with fewer lanes than the data leaves the lanes in between inactive."""
    place, rest = divmod(lane * len(mask.data), lanes)
    return rest == 0 and bool(mask.data[place])
