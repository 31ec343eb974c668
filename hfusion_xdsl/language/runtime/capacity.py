"""Warns of tiles that do not fit in UB as their author wrote them, and finds a size that does."""

import io
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.diagnostics import CompileError, Diagnostic, collect_remarks
from hfusion_xdsl.dialects.shapes import element_of, shape_of
from hfusion_xdsl.vendor.footprint import bytes_of, live_at_peak

from ..constants import plain
from ..signature import Constant, Parameter

_SAFE_SHARE = 1 / 3
"""Of UB, for a size that we advise. The estimate errs low."""
_MOST_NOTES = 8
_MOST_TRACES = 32

Tracer = Callable[[Mapping[str, Parameter]], ModuleOp]


def need(module: ModuleOp) -> int:
    """In bytes of UB."""
    return sum(map(bytes_of, live_at_peak(module)))


def _size(count: int) -> str:
    return f"{count / 1024:,.5g} KiB" if count >= 1024 else f"{count} bytes"


def _definition(value: SSAValue) -> Operation | None:
    return value.owner if isinstance(value.owner, Operation) else value.owner.parent_op()


def _notes(live: list[SSAValue]) -> tuple[Diagnostic, ...]:
    """Largest first. The copies that unrolling makes of a tensor share a note."""
    notes: list[Diagnostic] = []
    for value in sorted(live, key=bytes_of, reverse=True):
        type = "x".join(map(str, (*shape_of(value.type), element_of(value.type))))
        text = f"{value.name_hint or 'a tensor'}, {type}, takes {_size(bytes_of(value))}"
        notes.append(Diagnostic("note", text, _definition(value)))
    counts = Counter((each.message, each.location) for each in notes)
    return tuple(
        Diagnostic("note", text + f", {count} times" * (count > 1), location=location)
        for (text, location), count in list(counts.items())[:_MOST_NOTES]
    )


def _smaller_sizes(
    module: ModuleOp, parameters: Mapping[str, Parameter], trace: Tracer, room: float
) -> dict[str, int]:
    """Constexprs with which the kernel needs at most `room`, or none. Each is halved while that
    helps, first those that are a dimension of a live tensor."""
    constants = {k: plain(p.value) for k, p in parameters.items() if isinstance(p, Constant)}
    sizes = {name: size for name, size in constants.items() if type(size) is int}
    dims = {dim for value in live_at_peak(module) for dim in shape_of(value.type)}
    changed: dict[str, int] = {}
    least, traces = need(module), 0
    for name in sorted(sizes, key=lambda name: (sizes[name] not in dims, -sizes[name])):
        size = sizes[name]
        while size > 1 and least > room and traces < _MOST_TRACES:
            size, traces = 2 ** ((size - 1).bit_length() - 1), traces + 1
            trial = {key: Constant(each) for key, each in (changed | {name: size}).items()}
            try:
                with collect_remarks(), redirect_stdout(io.StringIO()):
                    smaller = need(trace({**parameters, **trial}))
            except CompileError:
                break
            if smaller >= least:
                break
            changed[name], least = size, smaller
    return changed if least <= room else {}


def overflow(
    module: ModuleOp, parameters: Mapping[str, Parameter], trace: Tracer, capacity: int
) -> Diagnostic:
    """The warning for a kernel that needs more than `capacity`. It points at the largest tensor."""
    live = live_at_peak(module)
    sizes = _smaller_sizes(module, parameters, trace, capacity * _SAFE_SHARE)
    advice = "Loop over smaller tiles"
    if sizes:
        advice = "They fit with " + ", ".join(f"{name}={size}" for name, size in sizes.items())
    message = (
        f"UB overflow: the tiles that are live here need {_size(sum(map(bytes_of, live)))}, and UB"
        f" has {_size(capacity)}. We cut them further, but the vendor's compiler will not. {advice}"
    )
    largest = _definition(max(reversed(live), key=bytes_of))
    return Diagnostic("warning", message, location=largest and largest.location, notes=_notes(live))
