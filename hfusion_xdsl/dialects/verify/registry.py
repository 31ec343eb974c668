"""The table of checks, by the name of their op."""

from collections.abc import Callable
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX

from hfusion_xdsl.dialects import shapes

_Check = Callable[[Any], None]
CHECKS: dict[str, tuple[_Check, bool]] = {}


def rule(*names: str, replaces: bool = False) -> Callable[[_Check], _Check]:
    """Register a check that follows xDSL's, or `replaces` all but the op's declared types."""

    def register(check: _Check) -> _Check:
        CHECKS.update(dict.fromkeys(names, (check, replaces)))
        return check

    return register


def known(*values: int) -> bool:
    """Whether none of them is a `?`."""
    return DYNAMIC_INDEX not in values


def static_list(op: Any, name: str, count: int, dynamic: str | None = None) -> tuple[int, ...]:
    """The list `static_<name>`, checked against its length and its operands."""
    values: tuple[int, ...] = op.properties[f"static_{name}"].get_values()
    shapes.expect_count(name.replace("_", " ") + " values", len(values), count)
    operands = getattr(op, dynamic or name)
    shapes.expect_count(f"operands for its {name}", len(operands), values.count(DYNAMIC_INDEX))
    return values
