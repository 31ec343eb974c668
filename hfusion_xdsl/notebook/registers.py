"""Registers, lane by lane, through one call of a vector function."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from xdsl.dialects import func, vector
from xdsl.dialects.builtin import VectorType
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.checking.inputs import Inputs
from hfusion_xdsl.checking.report import Report
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import ave
from hfusion_xdsl.execution.a5.statistics import Snapshot
from hfusion_xdsl.execution.engine.dtypes import BOOL, dtype_of, is_float
from hfusion_xdsl.execution.engine.values import Tensor
from hfusion_xdsl.html.markup import (
    GREY,
    Colour,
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
from hfusion_xdsl.listing import Listing, listing
from hfusion_xdsl.notebook import grids
from hfusion_xdsl.notebook.programs import Program, traced_run
from hfusion_xdsl.target import Target

_FIRST_LANES, _MAX_LANES = 8, 16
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
    target: Target | None = None,
    **options: Any,
) -> Figure:
    """What each vector op gives, in some `iterations` of the loops of one `call`.

    Negative numbers count from the end. The options are those of `run`.
    """
    report, trace = traced_run(program, inputs, target, options)
    if not (calls := _calls(trace.registers)):
        return Figure("Registers", note("No vector instruction ran."))
    if not -len(calls) <= call < len(calls):
        raise CompileError(f"there is no call {call}: the trace has {plural(len(calls), 'call')}")
    stretches = calls[call]
    if is_cut := trace.registers_are_cut and stretches is calls[-1]:
        stretches = stretches[:-1] or stretches  # The last one may be unfinished.
    shown = list(_chosen(stretches, iterations))
    snapshots = [snapshot for _, stretch in shown for snapshot in stretch]
    contents = [content for each in snapshots for content in each.operands + each.results]
    width = max((len(content.data) for content in contents), default=0)
    if lanes is None:
        columns = grids.pick(width, _telling_lanes(contents, width), _MAX_LANES)
    else:
        columns = grids.with_gaps(width, lanes)
    rows, painter = (
        [grids.header(columns, corner="lane")],
        _Painter(columns, listing(report.module)),
    )
    for title, stretch in shown:
        heading = tag("th", tag("b", title), colspan=str(len(columns) + 1), style="text-align:left")
        rows.append(tag("tr", heading))
        rows += (row for snapshot in stretch for row in painter.rows(snapshot))
    notes = ["A value that is moved keeps its colour. ● active lane, · inactive, ? undefined."]
    if len(shown) < len(stretches) or None in columns:
        notes.append("Cut down: choose others with call=, iterations= and lanes=.")
    if len(rows) > _MAX_ROWS:
        notes.append(f"Cut to the first {_MAX_ROWS} of {len(rows)} rows.")
    if is_cut:
        notes.append("The trace is cut within this call, whose later iterations are not counted.")
    title = (
        f"Registers in call {call % len(calls)}, of @{_function(stretches[0][0].op).sym_name.data}"
    )
    return Figure(title, join(grids.table(rows[:_MAX_ROWS], "lanes"), map(note, notes)))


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
    """The registers and masks among `values`, each traced back through any bitcasts."""
    found: list[SSAValue] = []
    for value in values:
        while isinstance(value.owner, vector.BitcastOp):
            value = value.owner.source
        if isinstance(value.type, VectorType):
            found.append(value)
    return found


def _as_used(value: SSAValue, content: Tensor) -> Tensor:
    """Floats that are moved as integers, and bitcast before any use, read best as floats."""
    users = [use.operation for use in value.uses]
    if users and all(isinstance(user, vector.BitcastOp) for user in users):
        dtype = dtype_of(users[0].results[0].type)
        if is_float(dtype) and dtype.itemsize == content.data.itemsize:
            return content._replace(data=content.data.view(dtype))
    return content


def _telling_lanes(contents: list[Tensor], width: int) -> Iterator[int]:
    """The first lanes, those where a mask ends, and the last."""
    yield from range(_FIRST_LANES)
    for data, _ in contents:
        if data.dtype == BOOL and 0 < (count := int(np.count_nonzero(data))) < width:
            yield from (count - 1, count)
    for count in sorted({len(data) for data, _ in contents}, reverse=True):
        yield from (count - 2, count - 1)


class _Painter:
    """Draws rows. A value takes its colour from an operand that holds it, or else from its row."""

    def __init__(self, columns: grids.Picked, code: Listing):
        self._columns, self._names = columns, code.names
        self._lines = {op: line for line in code.lines for op in line.ops}
        self._styles: dict[SSAValue, dict[bytes, str]] = {}
        self._colours: dict[SSAValue, Colour] = {}

    def rows(self, snapshot: Snapshot) -> Iterator[Html]:
        op, operands = snapshot.op, _vectors(snapshot.op.operands)
        text = self._lines[op]._replace(results="", comment="").html()
        known: dict[bytes, str] = {}
        for value in () if isinstance(op, ave.VGatherOp) else operands:
            known = self._styles.get(value, {}) | known
        for place, (value, content) in enumerate(zip(_vectors(op.results), snapshot.results)):
            content = _as_used(value, content)
            if content.data.dtype != BOOL:
                self._styles[value] = self._paint(value, content, known)
            name = tag("span", self._names.get(value, "_"), cls="value")
            label = join(name, " = ", "its second result" if place else text)
            yield self._row(label, content, None, self._styles.get(value, {}))
        if isinstance(op, ave.MaskedStoreOp | ave.StoreWithStrideOp):
            mask, content = snapshot.operands
            yield self._row(text, content, mask, known)

    def _paint(self, value: SSAValue, content: Tensor, known: dict[bytes, str]) -> dict[bytes, str]:
        shown, styles = grids.indices(self._columns), dict[bytes, str]()
        for lane in np.flatnonzero(~content.mask()).tolist():
            if (key := content.data[lane].tobytes()) in known:
                styles[key] = known[key]
            elif key not in styles:
                colour = self._colours.setdefault(value, series(len(self._colours)))
                styles[key] = fill(colour, shade(bisect_left(shown, lane) / max(len(shown), 1)))
        return styles

    def _row(
        self, label: Html, content: Tensor, mask: Tensor | None, styles: dict[bytes, str]
    ) -> Html:
        def cell(lane: int) -> Html:
            if lane >= len(content.data):
                return tag("td")
            if mask is not None and not _is_active(mask, lane, len(content.data)):
                return tag("td", "·")
            if content.mask()[lane]:
                return tag("td", "?", style=fill(GREY, 0.15))
            value = content.data[lane]
            if content.data.dtype == BOOL:
                return tag("td", "●" if value else "·")
            return tag("td", grids.number(value), style=styles.get(value.tobytes(), ""))

        return grids.row(label, self._columns, cell)


def _is_active(mask: Tensor, lane: int, lanes: int) -> bool:
    """A mask with half the data's lanes governs the even ones, and the odd ones are inactive."""
    place, rest = divmod(lane * len(mask.data), lanes)
    return rest == 0 and bool(mask.data[place])
