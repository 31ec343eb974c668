"""The timeline of the pipes, and the map of UB over the same time."""

import math
from collections.abc import Iterator
from typing import Any

from xdsl.dialects import func

from hfusion_xdsl.checking.inputs import Inputs
from hfusion_xdsl.checking.report import Report
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.execution.a5 import Trace
from hfusion_xdsl.execution.a5.statistics import Activity
from hfusion_xdsl.html.markup import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    Content,
    Figure,
    Html,
    fill,
    join,
    legend,
    note,
    swatch,
    tag,
    tint,
)
from hfusion_xdsl.notebook.plots import tick_step
from hfusion_xdsl.notebook.programs import Program, traced_run
from hfusion_xdsl.target import Target

_PIPES = {
    Pipe.MTE2: ("load", BLUE),
    Pipe.V: ("compute", ORANGE),
    Pipe.MTE3: ("store", GREEN),
    Pipe.S: ("scalar", PURPLE),
}
_MAX_ACTIVITIES = 120
_LANE_PIXELS, _MAP_PIXELS, _LABEL_PIXELS = 26, 240, 112
_RULE = f"1px solid {tint(GREY, 0.35)}"


def show_timeline(
    program: Program | Report,
    inputs: Inputs | None = None,
    *,
    target: Target | None = None,
    **options: Any,
) -> Figure:
    """When each pipe of the first core is busy. The options are those of `run`."""
    _, trace = traced_run(program, inputs, target, options)
    work, cut = _start_of(trace)
    if not work:
        return Figure("Pipes", note("No pipe had any work."))
    end = max(each.end for each in work)
    pipes = [p for p in _PIPES if p is not Pipe.S or any(each.pipe is p for each in work)]
    boxes: list[Html] = []
    labels: list[tuple[float, str]] = []
    for place, pipe in enumerate(pipes):
        job, colour = _PIPES[pipe]
        own = [each for each in work if each.pipe is pipe]
        top, busy = place / len(pipes), sum(each.end - each.start for each in own)
        labels.append((top + 0.5 / len(pipes), f"{pipe.name} {job} {busy / end:.0%}"))
        rows = top + 0.12 / len(pipes), top + 0.88 / len(pipes)
        for count, each in enumerate(own):
            style = fill(colour, 0.6 if count % 2 else 0.9)
            boxes.append(_box((each.start / end, each.end / end), rows, style, _describe(each)))
    chart = _chart(boxes, labels, end, _LANE_PIXELS * len(pipes))
    text = (
        "Modelled cycles on the first core, and each pipe's busy share. "
        "A transfer's bar includes its wait for GM, which loads and stores share."
    )
    return Figure("Pipes", join(chart, note(text, cut)))


def show_ub(
    program: Program | Report,
    inputs: Inputs | None = None,
    *,
    target: Target | None = None,
    **options: Any,
) -> Figure:
    """Which bytes of UB each pipe reads and writes, and when. The options are those of `run`."""
    report, trace = traced_run(program, inputs, target, options)
    work, cut = _start_of(trace)
    peak = max((span.stop for each in work for span in each.reads + each.writes), default=0)
    accesses = [
        (each, span, writes)
        for each in work
        for writes, spans in ((False, each.reads), (True, each.writes))
        for span in _merged(spans, gap=peak * 3 // _MAP_PIXELS)
    ]
    if not accesses:
        return Figure("UB over time", note("Nothing touched UB."))
    end = max(each.end for each in work)

    def box(start: float, stop: float, span: range, style: str, title: str = "") -> Html:
        return _box((start / end, stop / end), (span.start / peak, span.stop / peak), style, title)

    boxes = [box(*wait, fill(GREY, 0.22)) for wait in _waits(accesses)]
    for each, span, writes in accesses:
        verb = "writes" if writes else "reads"
        title = f"{_describe(each)}\n{verb} within bytes {span.start} to {span.stop - 1}"
        boxes.append(box(each.start, each.end, span, _access_style(each.pipe, writes), title))
    used = {(each.pipe, writes) for each, _, writes in accesses}
    keys = [
        (_access_style(pipe, writes), f"{pipe.name} {'writes' if writes else 'reads'}")
        for pipe in _PIPES
        for writes in (False, True)
        if (pipe, writes) in used
    ]
    step = 2 ** max(5, math.ceil(math.log2(peak / 7)))
    labels = [(at / peak, _bytes(at)) for at in range(0, peak + 1, step)]
    text = f"Addresses down, modelled cycles across: {peak:,} of {report.target.ub_bytes:,} bytes."
    chart = _chart(boxes, labels, end, _MAP_PIXELS)
    keys.append((fill(GREY, 0.22), "written, and yet to be read"))
    return Figure(
        "UB over time",
        join(chart, legend((swatch(style), name) for style, name in keys), note(text, cut)),
    )


def _start_of(trace: Trace) -> tuple[list[Activity], str]:
    work = [each for each in trace.timeline if each.end > each.start]
    if len(work) <= _MAX_ACTIVITIES and not trace.timeline_is_cut:
        return work, ""
    total = f"{'over ' * trace.timeline_is_cut}{len(work):,}"
    shown = work[:_MAX_ACTIVITIES]
    return shown, f" Cut to the first {len(shown)} of {total} pieces of work."


def _access_style(pipe: Pipe, writes: bool) -> str:
    colour = _PIPES[pipe][1]
    return f"{fill(colour, 0.85 if writes else 0.3)};border:1px solid {tint(colour, 1)}"


def _merged(spans: tuple[range, ...], gap: int) -> list[range]:
    """Join spans that are at most `gap` bytes apart, such as the rows of a tile."""
    merged: list[range] = []
    for span in sorted(filter(None, spans), key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop + gap:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return merged


def _waits(accesses: list[tuple[Activity, range, bool]]) -> Iterator[tuple[float, float, range]]:
    """For each write, the time until the last read of its bytes before they are written again."""
    for place, (writer, span, writes) in enumerate(accesses):
        until = writer.end
        for other, touched, overwrites in accesses[place + 1 :] if writes else ():
            if overwrites and span.start in touched:
                break
            if not overwrites and touched.start < span.stop and span.start < touched.stop:
                until = max(until, other.start)
        if until > writer.end:
            yield writer.end, until, span


def _describe(activity: Activity) -> str:
    op = activity.op
    name = f"@{op.callee.string_value()}" if isinstance(op, func.CallOp) else op.name
    return f"{name}, cycles {activity.start:.0f} to {activity.end:.0f}"


def _bytes(count: int) -> str:
    return f"{count // 1024} KiB" if count and count % 1024 == 0 else f"{count} B"


def _placed(*content: Content, style: str, title: str = "") -> Html:
    return tag("div", content, style=f"position:absolute;{style}", title=title)


def _box(across: tuple[float, float], down: tuple[float, float], style: str, title: str) -> Html:
    """A rectangle, in shares of the chart. Even the briefest is wide enough to be seen."""
    width, height = max(across[1] - across[0], 0.0015), max(down[1] - down[0], 0.005)
    place = f"left:{across[0]:.2%};top:{down[0]:.2%};width:{width:.2%};height:{height:.2%}"
    return _placed(style=f"{place};box-sizing:border-box;{style}", title=title)


def _chart(boxes: list[Html], labels: list[tuple[float, str]], end: float, height: int) -> Html:
    """Boxes over an axis of cycles, with labels to their left."""
    ticks = [
        _placed(
            _placed(f"{at:,}", style="top:100%;left:-40px;width:80px;text-align:center"),
            style=f"left:{at / end:.2%};height:100%;border-left:{_RULE}",
        )
        for at in range(0, int(end) + 1, tick_step(end, most=7))
    ]
    beside = f"left:-{_LABEL_PIXELS}px;width:{_LABEL_PIXELS - 6}px;text-align:right"
    names = [_placed(text, style=f"top:{at * height - 8:.0f}px;{beside}") for at, text in labels]
    frame = f"position:relative;height:{height}px;margin:10px 28px 22px {_LABEL_PIXELS}px"
    return tag("div", ticks, names, boxes, style=f"{frame};font-size:11px;border-bottom:{_RULE}")
