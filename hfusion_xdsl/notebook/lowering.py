"""A pipeline pass by pass, with what each pass changed."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from hfusion_xdsl import driver
from hfusion_xdsl.diagnostics import CompileError, collect_remarks
from hfusion_xdsl.html.highlight import diagnostic, highlight, ir_block, ir_lines, pieces
from hfusion_xdsl.html.markup import GREEN, RED, Content, Figure, Html, fill, join, note, tag
from hfusion_xdsl.levels import level_of
from hfusion_xdsl.notebook.programs import Program, module_of
from hfusion_xdsl.pass_group import PassGroup
from hfusion_xdsl.target import Target

_CONTEXT = 2
_SHORT_CHANGE = 10
_MAX_CHANGED_LINES = 160
_MAX_COMPARED_LINES = 2000


def show_passes(
    program: Program, pipeline: driver.Pipeline | None = None, *, target: Target | None = None
) -> Figure:
    """What each pass of a pipeline changes. The default is the whole lowering to `a5`.

    If a pass fails, the view ends with its error.
    """
    module = module_of(program, target).clone()
    if pipeline is None:
        pipeline = driver.lowering(level_of(module), "a5", 1, module)
    before = ir_lines(module)
    parts = [_fold(tag("b", "input"), f" at level {level_of(module)}", body=ir_block(before))]
    idle: list[str] = []
    steps, running = _steps(driver.passes_of(pipeline), module), "The pipeline"
    try:
        for step in steps:
            running = _name(step)
            with collect_remarks() as remarks:
                driver.transform(module, step)
            if (after := ir_lines(module)) == before:
                idle.append(running)
            else:
                change = _change(tag("b", running), _purpose(step), before, after)
                parts += [_unchanged(idle), change]
                before, idle = after, []
            parts += map(diagnostic, remarks)
            running = "The pipeline"  # It checks the module between its passes.
    except CompileError as error:
        failure = tag("div", tag("b", running), " failed", cls="bad"), diagnostic(error.diagnostic)
        return Figure("Pass by pass", join(parts, _unchanged(idle), failure))
    hint = (
        "Click a pass to see its change. Lines that differ only in names of values count as kept."
    )
    return Figure("Pass by pass", join(parts, _unchanged(idle), note(hint)))


def _steps(passes: Iterable[ModulePass], module: ModuleOp) -> Iterator[ModulePass]:
    """Each pass, with a pipeline replaced by its own passes. A pipeline skips its passes on a
    module at level `a5`, so there it stays whole."""
    for each in passes:
        if isinstance(each, PassGroup) and level_of(module) != "a5":
            yield from _steps(each.steps(module), module)
        else:
            yield each


def _author(step: ModulePass) -> object:
    return step.pattern if isinstance(step, driver.PatternPass) else step


def _name(step: ModulePass) -> str:
    return step.name if _author(step) is step else type(_author(step)).__name__


def _purpose(step: ModulePass) -> str:
    own = type(_author(step))
    paragraph = " ".join((own.__doc__ or "").strip().partition("\n\n")[0].split())
    # A dataclass with no docstring is given its signature as one.
    return "" if paragraph.startswith(f"{own.__name__}(") else paragraph.replace("`", "")


def _fold(*summary: Content, body: Html, is_open: bool = False) -> Html:
    return tag("details", tag("summary", summary), body, open="open" * is_open)


def _without_names(lines: list[str]) -> list[str]:
    return [
        "".join("%" if kind == "value" else text for kind, text in pieces(line.strip()))
        for line in lines[:_MAX_COMPARED_LINES]
    ]


def _unchanged(names: list[str]) -> Html:
    text = f"no change: {', '.join(names)}"
    return tag("div", text, style="opacity:0.7;margin-left:14px") if names else Html()


def _change(name: Html, purpose: str, before: list[str], after: list[str]) -> Html:
    old, new = _without_names(before), _without_names(after)
    if old == new:  # Only names differ, as when two operands swap, so compare those too.
        old, new = before[:_MAX_COMPARED_LINES], after[:_MAX_COMPARED_LINES]
    lines: list[tuple[str, str]] = []
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(_CONTEXT):
        lines += [("⋮", "")] * bool(lines)
        for kind, old_start, old_end, start, end in group:
            if kind != "equal":
                lines += [("-", line) for line in before[old_start:old_end]]
            lines += [(" " if kind == "equal" else "+", line) for line in after[start:end]]
    signs = [sign for sign, _ in lines]
    body = [
        tag("pre", tag("div", (_line(*line) for line in lines[:_MAX_CHANGED_LINES]), cls="all"))
    ]
    if len(lines) > _MAX_CHANGED_LINES:
        body.append(note(f"Cut to the first {_MAX_CHANGED_LINES} of {len(lines):,} lines."))
    if max(len(before), len(after)) > _MAX_COMPARED_LINES:
        body.append(note(f"Cut: only the first {_MAX_COMPARED_LINES:,} lines are compared."))
    return _fold(
        name,
        tag("span", f" +{signs.count('+')}", cls="good"),
        tag("span", f" -{signs.count('-')} ", cls="bad"),
        tag("span", purpose, cls="note"),
        body=join(body),
        is_open=len(lines) <= _SHORT_CHANGE,
    )


def _line(sign: str, text: str) -> Html:
    style = {"+": fill(GREEN, 0.14), "-": fill(RED, 0.14)}.get(sign, "")
    return tag("div", f"{sign} ", highlight(text), style=style)
