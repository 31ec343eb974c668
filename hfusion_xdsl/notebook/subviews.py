"""A subview on its buffer, with the 32-byte blocks and the rule that it breaks."""

from collections.abc import Sequence
from itertools import chain, islice, product
from typing import cast

from xdsl.dialects import memref
from xdsl.dialects.builtin import DYNAMIC_INDEX, MemRefType, ModuleOp
from xdsl.ir import Block, Operation
from xdsl.parser import Parser
from xdsl.utils.exceptions import ParseError, VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl import text
from hfusion_xdsl.checking.inputs import Inputs
from hfusion_xdsl.checking.runner import as_grid
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.dialects import buffer
from hfusion_xdsl.dialects.buffer.subview import AnySubview, Mixed, view_on
from hfusion_xdsl.execution.engine.closures import Builder, Slots, Step
from hfusion_xdsl.execution.engine.values import show_shape
from hfusion_xdsl.execution.launch import launch
from hfusion_xdsl.execution.reference import Reference
from hfusion_xdsl.html.markup import (
    GREEN,
    GREY,
    RED,
    Figure,
    Html,
    caption,
    fill,
    join,
    legend,
    note,
    swatch,
    tag,
    tint,
)
from hfusion_xdsl.levels import level_of
from hfusion_xdsl.notebook import grids
from hfusion_xdsl.notebook.programs import Program, inputs_of, module_of, prepare
from hfusion_xdsl.target import A5, Target, record_target, target_of
from hfusion_xdsl.text.reader import read

_ROWS, _COLUMNS = 16, 40
_MAX_VIEWS = 8
_SPACE = "\N{NO-BREAK SPACE}"
_BLOCK_START = f"border-left:2px solid {tint(GREY, 1)}"
_OUTSIDE = f"border:1px dashed {tint(RED, 1)}"


def show_subview(
    source: str,
    offsets: Sequence[int],
    sizes: Sequence[int],
    strides: Sequence[int] | None = None,
    *,
    target: Target | None = None,
) -> Figure:
    """One view, legal or not, of a buffer whose type is `source`, such as `memref<8x16xf32>`."""
    block_bytes = (target or A5).block_bytes
    try:
        of = Parser(text.make_context(), source).parse_type()
    except (ParseError, VerifyException):
        of = None
    if not isa(of, MemRefType) or DYNAMIC_INDEX in of.get_shape():
        raise CompileError(f"expected a static type such as memref<8x16xf32>, not {source!r}")
    steps = [1] * len(of.get_shape()) if strides is None else strides
    lists: list[Mixed] = [[int(n) for n in each] for each in (offsets, sizes, steps)]
    return Figure(
        f"A subview of {of}", _draw(view_on(Block(arg_types=[of]).args[0], *lists), block_bytes)
    )


def show_subviews(
    program: Program,
    inputs: Inputs | None = None,
    *,
    grid: int | Sequence[int] = 1,
    function: str | None = None,
    size: int | None = None,
    target: Target | None = None,
) -> Figure:
    """Each subview that a program's author made. Text need not verify.

    For runtime offsets the program is run. The view then has the offsets that break a rule, or
    else the first ones.
    """
    if isinstance(program, str):
        module = read(text.make_context(), program, "<input>")
        if target is not None:
            record_target(module, target)
    else:
        module = module_of(program, target)
    views = {op: buffer.view_of(op) for op in user_views(module)}
    notes = [] if views else ["The program makes no subview of an on-chip buffer."]
    if any(view.start is None for view in views.values()):
        try:
            _, signature, arrays = prepare(module, inputs_of(program, inputs), function, size, None)
            launch(_Recorder(module, views), signature, arrays, as_grid(grid))
        except CompileError as error:
            if not any(view.violation() for view in views.values()):
                notes.append(f"The run stopped: {error.diagnostic.message}")
    shown = list(views)
    if len(views) > _MAX_VIEWS:
        notes.append(f"Cut to {_MAX_VIEWS} of {len(views)} subviews, broken ones first.")
        shown = sorted(views, key=lambda op: views[op].violation() is None)[:_MAX_VIEWS]
    block_bytes = target_of(module).block_bytes
    parts = [(caption(tag("b", _name(op, views))), _draw(views[op], block_bytes)) for op in shown]
    return Figure("Subviews", join(parts, map(note, notes)))


def user_views(module: ModuleOp) -> list[AnySubview]:
    if level_of(module) == "a5":
        return []
    return [
        op
        for op in module.walk()
        if isinstance(op, AnySubview)
        and isinstance(op.source.type, MemRefType)
        and (not isinstance(op, memref.SubviewOp) or buffer.is_user_view(op))
    ]


def _name(op: AnySubview, views: dict[AnySubview, buffer.View]) -> str:
    numbers: dict[object, int] = {each: count for count, each in enumerate(views, 1)}
    parent = numbers.get(op.source.owner)
    shape = show_shape(-1 if n is None else n for n in views[op].shape)
    source = f"view {parent}" if parent else "a buffer"
    return f"View {numbers[op]}, of {source} ({shape})"


class _Recorder(Reference):
    """Fills in the runtime offsets of views."""

    def __init__(self, module: ModuleOp, views: dict[AnySubview, buffer.View]):
        super().__init__(module)
        self._views = views

    def build(self, op: Operation, builder: Builder) -> Step | None:
        step = super().build(op, builder)
        if step is None or not isinstance(op, AnySubview) or op not in self._views:
            return step
        static, source = self._views[op], builder.slot(op.source)
        offsets = builder.integers(op.offsets, op.static_offsets)

        def recorded(slots: Slots) -> None:
            view = static.at(offsets(slots), slots[source].offset * static.element_bytes)
            if self._views[op] is static or view.violation():
                self._views[op] = view
            step(slots)

        return recorded


def _draw(view: buffer.View, block_bytes: int) -> Html:
    lists = {"offsets": view.offsets, "sizes": view.sizes, "strides": view.strides}
    asked = ", ".join(f"{k} {list(v)}".replace("None", "?") for k, v in lists.items())
    if violation := view.violation():
        verdict = tag("div", f"✗ {violation}", cls="bad")
    elif view.start is None:
        verdict = tag("div", "Where it starts is known only at run time.")
    else:
        verdict = tag("div", f"✓ legal: it starts at byte {view.start}", cls="good")
    entries = [view.shape, view.pitches, *lists.values()]
    can_draw = all(None not in each and len(each) == len(view.shape) for each in entries)
    can_draw = can_draw and view.shape and all(view.shape)
    picture = _Picture(view, block_bytes).draw() if can_draw else ""
    return join(tag("div", asked), verdict, picture)


class _Picture:
    """A view with no run-time numbers. `frame` covers its source, and any overhang of the view."""

    def __init__(self, view: buffer.View, block_bytes: int):
        self.view, self.violation, self.block_bytes = view, view.violation(), block_bytes
        self.shape, self.pitches, offsets, sizes, strides = cast(
            tuple[tuple[int, ...], ...],
            (view.shape, view.pitches, view.offsets, view.sizes, view.strides),
        )
        self.spans = [range(o, o + n * s, s or 1) for o, n, s in zip(offsets, sizes, strides)]
        self.frame = [
            range(min(0, *span[:1], *span[-1:], 0), max(length - 1, *span[:1], *span[-1:], 0) + 1)
            for span, length in zip(self.spans, self.shape)
        ]
        self.colour = RED if self.violation else GREEN
        self.marks: dict[tuple[int | None, ...], str] = {offsets: "●"}
        if self.violation:
            self.marks |= dict.fromkeys(self.violation.nearest, "○")
            if self.violation.rule == 7 and (dim := view.row_dim) is not None:
                self.marks[tuple(o + (d == dim) for d, o in enumerate(offsets))] = "✗"

    def byte(self, index: Sequence[int]) -> int:
        elements = sum(at * pitch for at, pitch in zip(index, self.pitches))
        return (self.view.source_start or 0) + elements * self.view.element_bytes

    def draw(self) -> Html:
        lengths = [len(each) for each in self.frame]
        height, width = grids.as_matrix(lengths)
        marked = cast(list[tuple[int, ...]], list(self.marks))
        corner = [span[-1] if span else span.start for span in self.spans]
        body = islice(product(*(span[:_ROWS] for span in self.spans[:-1])), _ROWS // 2)
        points = [*marked, corner, *((*row, corner[-1]) for row in body)]
        near = [divmod(self._flat(point), width) for point in points]
        rows = grids.pick(height, _around([r for r, _ in near], height, _ROWS), _ROWS)
        columns = grids.pick(width, _around([c for _, c in near], width, _COLUMNS), _COLUMNS)

        def index(row: int, column: int) -> tuple[int, ...]:
            at = grids.unflatten(row * width + column, lengths)
            return tuple(each[i] for each, i in zip(self.frame, at))

        def label(row: int) -> str:
            leading = index(row, 0)[:-1]
            return f"{grids.commas(leading)} @{self.byte((*leading, 0))}{_SPACE}".strip(" ")

        def heading(column: int) -> str:
            at = self.frame[-1][column]
            return str(at) if width <= _COLUMNS // 2 or at % 4 == 0 else ""

        cells = grids.grid(rows, columns, label, lambda r, c: self._cell(index(r, c)))
        meanings = {"●": "first element", "○": "nearest legal start", "✗": "second row"}
        keys = [
            (swatch(fill(self.colour, 0.5)), "the view"),
            *([(swatch(_OUTSIDE), "outside the source")] if lengths != list(self.shape) else []),
            *(each for each in meanings.items() if each[0] in self.marks.values()),
            (tag("span", _SPACE, style=_BLOCK_START), f"a {self.block_bytes}-byte block starts"),
            ("@", "a row's first byte"),
        ]
        cut = note("Cut down to the view's edges.") if None in rows + columns else ""
        table = grids.table([grids.header(columns, heading), *cells], "tight")
        return join(table, legend(keys), cut)

    def _flat(self, index: Sequence[int]) -> int:
        flat = 0
        for at, each in zip(index, self.frame):
            flat = flat * len(each) + at - each.start
        return flat

    def _cell(self, index: tuple[int, ...]) -> Html:
        byte, mark = self.byte(index), self.marks.get(index, _SPACE)
        in_view = all(at in span for at, span in zip(index, self.spans))
        if not all(0 <= at < length for at, length in zip(index, self.shape)):
            return tag("td", mark, style=_OUTSIDE if in_view else "")
        odd = byte // self.block_bytes % 2
        style = fill(self.colour, 0.4 + 0.15 * odd) if in_view else fill(GREY, 0.1 + 0.12 * odd)
        style += f";{_BLOCK_START}" if byte % self.block_bytes == 0 else ""
        return tag("td", mark, style=style, title=f"{list(index)}, byte {byte}")


def _around(points: list[int], count: int, limit: int) -> chain[int]:
    """The points, the two ends, then the points' neighbours from near to far."""
    rings = (p + side * far for far in range(1, limit) for p in points for side in (-1, 1))
    return chain(points, (0, count - 1), rings)
