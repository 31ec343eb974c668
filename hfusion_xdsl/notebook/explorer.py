"""The source, the loops and the listing side by side, with the lines of one origin linked.

The links are CSS, so they work where scripts do not. Each line has the class `k3` if it belongs to
origin 3, and each rule looks only within the explorer that is pointed at.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from os.path import basename, isfile
from typing import Any, NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from hfusion_xdsl import driver, text
from hfusion_xdsl.checking import runner
from hfusion_xdsl.checking.inputs import Inputs
from hfusion_xdsl.checking.report import Report, remarks_of
from hfusion_xdsl.diagnostics import CompileError, collect_remarks
from hfusion_xdsl.execution.a5 import Statistics
from hfusion_xdsl.execution.engine.signature import functions_of
from hfusion_xdsl.html.highlight import clipped, highlight, python_lines
from hfusion_xdsl.html.markup import (
    GREY,
    MONOSPACE,
    Content,
    Figure,
    Html,
    join,
    note,
    series,
    style_sheet,
    tag,
    tint,
)
from hfusion_xdsl.language import Launch
from hfusion_xdsl.levels import level_of
from hfusion_xdsl.listing import listing
from hfusion_xdsl.listing.lines import Line
from hfusion_xdsl.notebook.costs import Cost, costs_of, total
from hfusion_xdsl.notebook.origins import (
    Excerpt,
    Origin,
    excerpts,
    fused_into,
    origin_of,
    output_origins,
    reachable,
)
from hfusion_xdsl.notebook.programs import Program, inputs_of, module_of, report_as_given
from hfusion_xdsl.target import Target, record_target, target_of

_MAX_ROWS = 500

_BORDER = f"1px solid {tint(GREY, 0.35)}"
_RULES = {
    ".explorer": "container-type:inline-size",
    ".panes": "display:flex;flex-wrap:wrap;gap:8px",
    ".pane": f"flex:3 1 280px;min-width:0;border:{_BORDER};border-radius:4px",
    ".pane.loops": "flex:2 1 260px",
    ".pane.code": "flex:4 1 420px",
    ".pane .caption": f"margin:0;padding:3px 8px;border-bottom:{_BORDER};overflow-wrap:anywhere",
    ".rows": "font-size:12px;max-height:46em;overflow-y:auto;scroll-snap-type:y mandatory",
    ".row": "display:flex;scroll-margin-top:3em;outline:none;padding-right:4px",
    ".row.function:not(:first-child)": "margin-top:.7em",
    ".loops .row": "padding-left:.5ch",
    ".row[tabindex]": "cursor:pointer",
    ".row[tabindex]:is(:hover,:focus)": f"box-shadow:inset 0 0 0 1px {tint(GREY, 0.9)}",
    ".gutter": "flex:none;opacity:.6;margin-left:.5ch",
    ".text": "min-width:0;overflow-wrap:anywhere",
    ".cost": "font-family:system-ui,sans-serif;font-size:11px;text-indent:0",
    "div.cost": f"width:fit-content;margin:1px 0 3px -2ch;padding:0 4px;border-radius:3px;"
    f"background:{tint(GREY, 0.16)}",
    "div.cost.shared": "background:none;opacity:.75;font-style:italic",
    "span.cost": "flex:none;margin-left:auto;padding-left:1ch;opacity:.8",
}
# With no room for three columns, the listing goes beside the other two, or else between them.
_NARROW = (
    "@container (width<1000px){.hx.hx .pane.loops{order:1}.hx.hx .pane .rows{max-height:32em}}"
    "@container (700px<=width<1000px){.hx.hx .panes:has(.loops){display:grid;"
    "grid-template-columns:2fr 3fr;grid-template-rows:auto 1fr}"
    ".hx.hx .pane.code{grid-area:1/2/3}.hx.hx .pane.code .rows{max-height:46em}"
    ".hx.hx .panes:has(.loops) .pane:not(.code) .rows{max-height:24em}}"
)
# A pane scrolls to the one row that is a snap point, and stays there when the animation ends.
_REVEAL = "@keyframes hx-reveal{from,to{scroll-snap-align:start}}"


def explore(
    program: Program | Report | Launch,
    inputs: Inputs | None = None,
    *,
    target: Target | None = None,
    **options: Any,
) -> Figure:
    """A program beside its loops and its listing, with what each line cost in a simulated run.

    The options are those of `run`. A `Launch` is run again, on the arrays that it began with.
    """
    if isinstance(program, Launch):
        if program.report is not None:
            inputs = program.report.inputs if inputs is None else inputs
            options.setdefault("grid", program.grid)
        program = program.executable.module
    if isinstance(program, Report):
        report = report_as_given(program, inputs, target, options)
        return explorer(report.module, report)
    module = module_of(program, target)
    if not excerpts(functions_of(module).values()):
        module, recorded = text.parse(text.to_mlir(module)), target_of(module)
        record_target(module, recorded)
    report = runner.run(module, inputs_of(program, inputs), "a5", **options)
    figure = explorer(module, report)
    verdict = tag("div", report.headline(), cls="note" if report else "bad")
    return Figure(figure.title, join(verdict, figure.body, remarks_of(report)))


def explorer(source: ModuleOp, report: Report) -> Figure:
    """The explorer for a run of `source`."""
    if (statistics := report.statistics) is None:
        raise CompileError("this report has no counts to explore: run at level a5")
    code, loops = _lines(report.module, report.function), list[Line]()
    if level_of(source) != "a5":
        with collect_remarks():  # The report has them.
            loops = _lines(driver.compile(source, "loops"), report.function)
    costs = costs_of(report.module, statistics)
    by_origin: dict[Origin, list[Cost]] = {
        origin_of(op): [] for line in (*code, *loops) for op in line.ops
    }
    for op, cost in costs.items():
        if any(cost):
            by_origin.setdefault(origin_of(op), []).append(cost)
    totals = {origin: total(each) for origin, each in by_origin.items()}
    functions = reachable(source, report.function)
    outputs = output_origins(functions[0], functions_of(report.module)[report.function])
    homes = {op: at for each in functions for op, at in fused_into(each, totals, outputs).items()}
    panes, texts = _Panes(), excerpts(functions)
    names = dict.fromkeys(name for each in texts if (name := _name(each)))
    body = [
        panes.draw("source", "Source", ", ".join(names), _source_rows(texts, homes, totals)),
        panes.draw("loops", "Loops", "", map(_row, loops)) if loops else "",
        panes.draw(
            "code", "A5", "runs, code, modelled cycles", _code_rows(code, costs, statistics)
        ),
    ]
    hint = (
        "Point at a line to light up its counterparts, and click to scroll to them. Fused lines "
        "share their code and its figures, which count vector instructions, bytes of DMA and "
        "modelled cycles on all cores. Units overlap: the run takes "
        f"{statistics.cycles.total:,.0f} cycles."
    )
    shown = tag("div", tag("div", body, cls="panes"), cls="explorer")
    return Figure("Explorer", join(panes.style(), shown, note(hint)))


def _name(excerpt: Excerpt) -> str:
    """A notebook's cell has a made-up name, which would tell the reader nothing."""
    return basename(excerpt.file) if excerpt.is_ir or isfile(excerpt.file) else ""


def _lines(module: ModuleOp, name: str) -> list[Line]:
    """The listing of a function and its callees."""
    ops = {op for function in reachable(module, name) for op in function.walk()}
    return [line for line in listing(module).lines if ops.intersection(line.ops)]


class _Row(NamedTuple):
    origins: Sequence[Origin]
    gutter: str
    indent: str
    text: Content
    below: Content = ""
    beside: Content = ""
    cls: str = ""


def _row(line: Line) -> _Row:
    return _Row(
        [origin_of(line.ops[0])], "", line.indent, line.html(), cls="" if line.depth else "function"
    )


def _code_rows(
    lines: Iterable[Line], costs: dict[Operation, Cost], statistics: Statistics
) -> Iterator[_Row]:
    for line in lines:
        op = line.ops[0]
        cost, runs = costs.get(op, Cost()), op.parent and statistics.profile.runs[op.parent]
        cycles, title = round(cost.vector + cost.dma + cost.scalar), ", ".join(cost.parts())
        figure = tag("span", f" {cycles:,}", cls="cost", style="float:right", title=title)
        beside = figure if cycles else ""
        yield _row(line)._replace(gutter=f"{runs:,}" if line.depth else "", beside=beside)


def _source_rows(
    texts: Sequence[Excerpt], homes: dict[Operation, set[Origin]], totals: dict[Origin, Cost]
) -> Iterator[_Row]:
    """A line has code of its own, code that it calls, and code that it was fused into."""
    own, called, fused = (defaultdict[tuple[str, int], set[Origin]](set) for _ in range(3))
    for origin in totals:
        for depth, at in enumerate(origin):
            (called if depth else own)[at.file, at.line].add(origin)
    for op, origins in homes.items():
        for at in origin_of(op):
            fused[at.file, at.line] |= origins
    unplaced = set(totals)
    for place, excerpt in enumerate(texts):
        if place:
            other = _name(excerpt) if excerpt.file != texts[place - 1].file else ""
            yield _Row([], "⋮", "", tag("span", other, cls="faint"))
        bare = [clipped(line.lstrip()) for line in excerpt.lines]
        coloured = map(highlight, bare) if excerpt.is_ir else python_lines(bare)
        indents = [line.removesuffix(line.lstrip()) for line in excerpt.lines]
        margin = min((each for each, line in zip(indents, bare) if line), key=len, default="")
        for number, (indent, html) in enumerate(zip(indents, coloured), excerpt.first):
            mine = own[key := (excerpt.file, number)]
            calls = called[key] - mine
            shared = fused[key] - mine - calls
            below = (
                _figures("", mine, totals),
                _figures("calls: ", calls, totals, "shared"),
                _figures(_fusion(shared, totals), shared, totals, "shared"),
            )
            # The costliest comes first, and gives the line its colour.
            origins = sorted(mine | calls | shared, key=lambda o: (totals[o], o), reverse=True)
            yield _Row(origins, str(number), indent.removeprefix(margin), html, below)
            unplaced -= mine
    if rest := _figures("from no line above: ", unplaced, totals):
        yield _Row(sorted(unplaced), "", "", "", rest)


def _fusion(origins: Iterable[Origin], totals: dict[Origin, Cost]) -> str:
    numbers = sorted({origin[0].line for origin in origins if origin and any(totals[origin])})
    if len(numbers) == 1:
        return f"fused into line {numbers[0]}: "
    return f"fused into lines {', '.join(map(str, numbers))}: " if numbers else "fused: "


def _figures(
    label: str, origins: Iterable[Origin], totals: dict[Origin, Cost], kind: str = "own"
) -> Html:
    """A line of them may break between two figures, and not within one."""
    parts = total(totals[origin] for origin in origins).parts()
    unbroken = ", ".join(part.replace(" ", "\N{NO-BREAK SPACE}") for part in parts)
    return (
        tag("div", label, unbroken, cls=f"cost {kind}", style="font-size:11px") if parts else Html()
    )


class _Panes:
    """Draws the panes of one explorer, and numbers the origins in the order that it meets them."""

    def __init__(self):
        self._numbers: dict[Origin, int] = {}

    def draw(self, kind: str, title: str, subtitle: str, rows: Iterable[_Row]) -> Html:
        shown = list(rows)
        cut = note(f"Cut to the first {_MAX_ROWS} of {len(shown):,} lines.")
        width, met = max((len(row.gutter) for row in shown), default=0), set[int]()
        # Only the source is in the order of the Tab key, since a listing can be long.
        order = "0" if kind == "source" else "-1"
        drawn = [self._row(row, width, met, order) for row in shown[:_MAX_ROWS]]
        return tag(
            "div",
            tag("div", tag("b", title), " ", tag("span", subtitle, cls="faint"), cls="caption"),
            tag("div", drawn, cls="rows", style=f"{MONOSPACE};white-space:pre-wrap"),
            cut if len(shown) > _MAX_ROWS else "",
            cls=f"pane {kind}",
        )

    def _row(self, row: _Row, width: int, met: set[int], order: str) -> Html:
        numbers = [self._numbers.setdefault(o, len(self._numbers)) for o in row.origins if o]
        classes = [*(f"k{n}" for n in numbers), *(f"f{n}" for n in numbers if n not in met)]
        bar, light = (tint(series(numbers[0]), a) if numbers else "#0000" for a in (0.8, 0.17))
        met.update(numbers)
        hang = len(row.indent) + 2
        code = tag("span", row.indent, row.text, style=f"margin-left:-{hang}ch")
        return tag(
            "div",
            tag("span", row.gutter.rjust(width), " ", cls="gutter") if width else "",
            tag("span", code, row.below, cls="text", style=f"padding-left:{hang}ch"),
            row.beside,
            cls=" ".join(filter(None, ["row", row.cls, *classes])),
            style=f"border-left:4px solid {bar};--light:{light}",
            tabindex=order if numbers else "",
        )

    def style(self) -> Html:
        """`f3` marks the first row of origin 3 in its pane."""
        rules = dict(_RULES)
        for n in self._numbers.values():
            rules[f".explorer:has(.k{n}:is(:hover,:focus)) .k{n}"] = "background:var(--light)"
            rules[f".explorer:has(.k{n}:focus) .pane:not(:focus-within) .f{n}"] = (
                "animation:hx-reveal .2s"
            )
        return style_sheet(rules, _NARROW + _REVEAL)
