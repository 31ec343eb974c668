"""Arrays as tables, cut down to the rows and columns that matter."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from hfusion_xdsl.execution.engine.dtypes import is_float
from hfusion_xdsl.html.markup import Content, Html, tag

Picked: TypeAlias = list[int | None]
"""Indices in order, with `None` for each gap."""


def ends(count: int, limit: int) -> Picked:
    """All of `range(count)`, or `limit` indices from its start and its end."""
    tail = limit // 4
    return pick(count, [*range(limit - tail), *range(count - tail, count)], limit)


def pick(count: int, wanted: Iterable[int], limit: int) -> Picked:
    """All of `range(count)` if it fits in `limit`, or else the first `limit` of `wanted`."""
    if count <= limit:
        return list(range(count))
    inside = list(dict.fromkeys(index for index in wanted if 0 <= index < count))
    return with_gaps(count, inside[:limit])


def with_gaps(count: int, wanted: Iterable[int]) -> Picked:
    picked: Picked = []
    due = 0
    for index in sorted({index for index in wanted if 0 <= index < count}):
        picked += [index] if index == due else [None, index]
        due = index + 1
    return picked if due == count else [*picked, None]


def indices(picked: Picked) -> list[int]:
    return [index for index in picked if index is not None]


def as_matrix(shape: Sequence[int]) -> tuple[int, int]:
    """The last dim gives the columns, and all others the rows."""
    return math.prod(shape[:-1]), math.prod(shape[-1:])


def unflatten(flat: int, shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(flat // math.prod(shape[dim + 1 :]) % size for dim, size in enumerate(shape))


def commas(index: Iterable[int]) -> str:
    return ",".join(map(str, index))


def number(value: Any) -> str:
    """A NumPy scalar in few characters."""
    if not is_float(np.asarray(value).dtype):
        return str(int(value))
    real = float(value)
    return f"{real:.0f}" if real.is_integer() and abs(real) < 1e7 else f"{real:.3g}"


def header(columns: Picked, label: Callable[[int], str] = str, corner: str = "") -> Html:
    return tag(
        "tr", tag("th", corner), (tag("th", "…" if c is None else label(c)) for c in columns)
    )


def row(label: Content, columns: Picked, cell: Callable[[int], Html]) -> Html:
    return tag("tr", tag("th", label), (tag("td", "…") if c is None else cell(c) for c in columns))


def table(rows: Iterable[Html], kind: str = "") -> Html:
    return tag("div", tag("table", rows, cls=f"grid {kind}".strip()), cls="scroll")


def grid(
    rows: Picked,
    columns: Picked,
    label: Callable[[int], str],
    cell: Callable[[int, int], Html],
) -> list[Html]:
    """The rows of a table, without its header."""
    return [
        tag("tr", tag("th", "⋮"))
        if r is None
        else row(label(r), columns, lambda c, r=r: cell(r, c))
        for r in rows
    ]
