"""What a section of the benchmark gives: Markdown tables, and targets that are met or not."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Target(NamedTuple):
    goal: str
    measured: str
    is_met: bool


@dataclass
class Section:
    header: Sequence[str]
    """The first column is text, and the others are figures."""
    rows: list[Sequence[object]] = field(default_factory=list[Sequence[object]])
    targets: list[Target] = field(default_factory=list[Target])

    def add(self, *cells: object) -> None:
        self.rows.append(cells)

    def expect(self, goal: str, measured: str, is_met: bool) -> None:
        self.targets.append(Target(goal, measured, is_met))

    def markdown(self, with_rows: bool = True) -> str:
        tables = [_table(self.header, self.rows, figures=True)] if with_rows and self.rows else []
        if self.targets:
            rows = [(goal, value, "yes" if met else "**no**") for goal, value, met in self.targets]
            tables.append(_table(("Target", "Measured", "Met"), rows, figures=False))
        return "\n\n".join(tables)


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}"
    return "-" if value is None else str(value)


def _table(header: Sequence[str], rows: Iterable[Sequence[object]], figures: bool) -> str:
    cells = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells)]
    is_right = [figures and column > 0 for column in range(len(widths))]
    cells.insert(1, ["-" * (w - 1) + (":" if right else "-") for w, right in zip(widths, is_right)])

    def line(row: Sequence[str]) -> str:
        padded = (c.rjust(w) if right else c.ljust(w) for c, w, right in zip(row, widths, is_right))
        return f"| {' | '.join(padded)} |"

    return "\n".join(map(line, cells))


def replaced(page: str, name: str, content: str) -> str:
    """`page` with `content` between `<!-- name -->` and the next `<!-- end -->`."""
    pattern = rf"(<!-- {name} -->\n).*?(<!-- end -->)"
    page, count = re.subn(pattern, lambda m: f"{m[1]}\n{content}\n\n{m[2]}", page, flags=re.DOTALL)
    if count != 1:
        raise ValueError(f"the page has {count} places for '{name}'")
    return page
