"""What if the machine or the program were different: runs side by side, and sweeps."""

import inspect
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from typing import Any, cast

import numpy as np

from hfusion_xdsl.checking import runner
from hfusion_xdsl.checking.inputs import Inputs
from hfusion_xdsl.checking.report import Report
from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.execution.a5 import Statistics
from hfusion_xdsl.html.highlight import diagnostic
from hfusion_xdsl.html.markup import BLUE, ORANGE, PURPLE, Figure, Html, join, note, tag
from hfusion_xdsl.notebook.plots import Curve, plot
from hfusion_xdsl.notebook.programs import Program, inputs_of, module_of
from hfusion_xdsl.target import Target, Timing, target_of

_NUMBERS = [each.name for each in fields(Target) if isinstance(each.default, int | float)]
_CURVES = (
    ("total", "total", None),
    ("vector", "vector unit busy", ORANGE),
    ("dma", "DMA busy", BLUE),
    ("scalar", "scalar unit busy", PURPLE),
)
_RIGHT = "text-align:right;padding-left:16px;font-variant-numeric:tabular-nums"


@dataclass(frozen=True, repr=False)
class Table(Figure):
    """A figure that prints as text."""

    text: str

    def __repr__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Row:
    """One value of a sweep: its run, or else the error that stopped it."""

    value: Any
    report: Report | None = None
    error: CompileError | None = None

    @property
    def cycles(self) -> float | None:
        """The modelled cycles from start to end."""
        return None if self.report is None else _statistics(self.report).cycles.total


@dataclass(frozen=True, repr=False)
class Sweep(Table):
    """The outcome of `sweep`. It is true if every value ran and gave the right results."""

    parameter: str
    rows: tuple[Row, ...]

    def __bool__(self) -> bool:
        return all(row.report for row in self.rows)


def _statistics(report: Report) -> Statistics:
    if not isinstance(report, Report):  # pyright: ignore[reportUnnecessaryIsInstance]
        raise CompileError(f"expected the report of a run, not a {type(report).__name__}")
    if report.statistics is None:
        raise CompileError(f"a run at level {report.level} has no counts or cycles: run at a5")
    return report.statistics


def _verdict(report: Report) -> str:
    if not report.compared:
        return "not checked"
    return "match" if report.matches else "DIFFER"


def _cycles(total: float, first: float | None) -> str:
    """With its ratio to the first run's, if this is a later one."""
    return f"{total:,.0f}" + (f" ({total / first:.2f}x)" if first else "")


_FIGURES: dict[str, Callable[[Statistics], object]] = {
    "bound": lambda run: run.cycles.bound,
    "vector cycles": lambda run: round(run.cycles.vector),
    "DMA cycles": lambda run: round(run.cycles.dma),
    "scalar cycles": lambda run: round(run.cycles.scalar),
    "vector instructions": lambda run: run.vector_instructions,
    "bytes loaded": lambda run: run.bytes_loaded,
    "bytes stored": lambda run: run.bytes_stored,
    "transfers": lambda run: run.dma_loads + run.dma_stores,
    "peak UB": lambda run: run.peak_ub,
}
_IN_A_SWEEP = ("bound", "vector cycles", "DMA cycles", "vector instructions", "peak UB")


def _show(value: object) -> str:
    if isinstance(value, Timing):
        return ", ".join(f"{port} {n}" for port, n in value._asdict().items() if n) or "free"
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"{value:,}" if type(value) is int else str(value)


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """Each row as a line, with the first column to the left and the others to the right."""
    first, *rest = (max(map(len, column)) for column in zip(*rows))
    lines = ([label.ljust(first), *map(str.rjust, cells, rest)] for label, *cells in rows)
    return ["  ".join(line).rstrip() for line in lines]


def _cell(text: str, cls: str = "", name: str = "td") -> Html:
    return tag(name, text, cls=cls, style=_RIGHT)


def _mismatches(reports: Iterable[tuple[str, Report]]) -> list[str]:
    return [f"{label}: {report.mismatch}" for label, report in reports if not report.matches]


def compare(*reports: Report, **named: Report) -> Table:
    """Runs at `a5` side by side. Those that are given by keyword are headed by it."""
    columns = {str(number): report for number, report in enumerate(reports, 1)} | named
    if len(columns) < 2:
        raise CompileError("compare needs two reports or more")
    runs = list(map(_statistics, columns.values()))
    totals = [run.cycles.total for run in runs]
    counts = sum((run.instructions for run in runs), Counter[str]())
    sections = {
        "Target": _target_rows([report.target for report in columns.values()]),
        "Run": [
            ["results", *map(_verdict, columns.values())],
            ["modelled cycles", _cycles(totals[0], None)]
            + [_cycles(total, totals[0]) for total in totals[1:]],
            *([label, *(_show(of(run)) for run in runs)] for label, of in _FIGURES.items()),
        ],
        "Instructions": [
            [name, *(_show(run.instructions[name]) for run in runs)]
            for name, _ in counts.most_common()
        ],
    }
    lines = [["", *columns]]
    shown = [tag("tr", tag("th"), (_cell(label, name="th") for label in columns))]
    for title, rows in sections.items():
        if rows:
            lines += [[title, *[""] * len(runs)], *([f"  {label}", *rest] for label, *rest in rows)]
            shown.append(tag("tr", tag("td", tag("b", title), style="padding-top:8px")))
            shown += map(_compared_row, rows)
    faults = _mismatches(columns.items())
    body = join(
        tag("div", tag("table", shown), cls="scroll"),
        (tag("div", fault, cls="bad") for fault in faults),
        note("Cycles are modelled. A row that is the same in every run is faint."),
    )
    return Table("Runs side by side", body, "\n".join(_aligned(lines) + faults))


def _compared_row(row: Sequence[str]) -> Html:
    label, *cells = row
    return tag("tr", tag("th", label), (_cell(c, "faint" * (len({*cells}) == 1)) for c in cells))


def _target_rows(targets: Sequence[Target]) -> list[list[str]]:
    """A row for each number, timing or instruction in which some of the targets differ."""
    described = [dict(_describe(target)) for target in targets]
    keys = dict.fromkeys(key for each in described for key in each)
    values = ((key, [each.get(key, "none") for each in described]) for key in keys)
    return [[key, *map(_show, row)] for key, row in values if len({*row}) > 1]


def _describe(target: Target) -> Iterator[tuple[str, object]]:
    yield from ((name, getattr(target, name)) for name in ("chip", *_NUMBERS))
    for entry in target.instructions:
        yield entry.op.name, entry.timing if isinstance(entry.timing, Timing) else "present"
    yield from ((f"timing of {key}", timing) for key, timing in target.timings.items())


def sweep(
    program: Program, inputs: Inputs | None = None, *, target: Target | None = None, **options: Any
) -> Sweep:
    """Compile, run and check a program for each value of one number of the target.

    That number is a keyword, as in `register_bytes=[128, 256, 512]`. The others are `run`'s.
    """
    parameter, values = _swept(options)
    del options[parameter]
    module, given = module_of(program, target), inputs_of(program, inputs)
    base = target_of(module)

    def row(value: Any) -> Row:
        try:
            machine = replace(base, **{parameter: value})
            return Row(value, runner.run(module, given, "a5", target=machine, **options))
        except CompileError as error:
            return Row(value, error=error)

    return _sweep_table(parameter, tuple(map(row, values)))


def _swept(options: dict[str, Any]) -> tuple[str, list[Any]]:
    """The one keyword that is a number of the target, and its values."""
    parameters = inspect.signature(runner.run).parameters.values()
    known = _NUMBERS + [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    for key in options.keys() - known:
        near = "".join(f"; did you mean '{name}'?" for name in get_close_matches(key, known, 1))
        raise CompileError(f"'{key}' is neither a number of a target nor an option of run{near}")
    if len(numbers := [key for key in options if key in _NUMBERS]) != 1:
        raise CompileError(
            "a sweep varies one number of the target, as in register_bytes=[128, 256, 512]; "
            "set any others with target="
        )
    given = options[numbers[0]]
    listed = list(cast(Iterable[Any], given)) if isinstance(given, Iterable) else []
    values = [cast(Any, n).item() if isinstance(n, np.number) else n for n in listed]
    if not values or not all(type(n) in (int, float) and math.isfinite(n) for n in values):
        raise CompileError(f"{numbers[0]}= takes a list of numbers, not {given!r}")
    return numbers[0], values


def _sweep_table(parameter: str, rows: tuple[Row, ...]) -> Sweep:
    header = [parameter, "results", "modelled cycles", *_IN_A_SWEEP]
    first = next((row for row in rows if row.report is not None), rows[0])

    def cells(row: Row) -> list[str]:
        if row.report is None:
            return [_show(row.value), *[""] * (len(header) - 1)]
        run = _statistics(row.report)
        total = _cycles(run.cycles.total, None if row is first else first.cycles)
        figures = (_show(_FIGURES[label](run)) for label in _IN_A_SWEEP)
        return [_show(row.value), _verdict(row.report), total, *figures]

    lines = _aligned([header, *map(cells, rows)])
    shown = [tag("tr", (_cell(label, name="th") for label in header))]
    for number, row in enumerate(rows, 1):
        value, verdict, *figures = cells(row)
        if row.error is None:
            kind = "bad" if not row.report else "good" if row.report.compared else ""
            shown.append(tag("tr", _cell(value), _cell(verdict, kind), map(_cell, figures)))
        else:
            reason = row.error.diagnostic.message.partition("\n")[0].rstrip(":")
            lines[number] = f"{value:{len(parameter)}}  error: {reason}"
            summary = tag("summary", f"error: {reason}", cls="bad")
            details = tag("details", summary, diagnostic(row.error.diagnostic))
            shown.append(tag("tr", _cell(value), tag("td", details, colspan=str(len(header) - 1))))
    ran = ((f"{parameter}={_show(r.value)}", r.report) for r in rows if r.report is not None)
    faults = _mismatches(ran)
    body = join(
        _cycles_plot(parameter, rows) if any(row.report for row in rows) else "",
        tag("div", tag("table", shown), cls="scroll"),
        (tag("div", fault, cls="bad") for fault in faults),
    )
    return Sweep(
        f"Modelled cycles by {parameter}", body, "\n".join(lines + faults), parameter, rows
    )


def _cycles_plot(parameter: str, rows: Sequence[Row]) -> Html:
    """A value that failed, or that gave wrong results, has no point."""
    rows = sorted(rows, key=lambda row: row.value)
    runs = [_statistics(row.report).cycles if row.report else None for row in rows]
    curves = [
        Curve(label, colour, [None if run is None else getattr(run, unit) for run in runs])
        for unit, label, colour in _CURVES
    ]
    used = [curve for curve in curves if any(curve.heights) or curve is curves[0]]
    return plot(parameter, [row.value for row in rows], used)
