"""A program's place in the grid."""

from typing import Any

from hfusion_xdsl.dialects import tt

from . import dtypes
from .elementwise import minimum
from .tracing import current, fail, value_of
from .values import as_int, tensor


def _of_grid(op: type[tt.GridOperation], axis: object) -> tensor:
    if not current().has_grid:
        fail("this kernel has no grid: launch it as kernel[grid](...)")
    if (axis := as_int(axis, "the axis")) not in range(3):
        fail(f"the axis of a grid is 0, 1 or 2, not {axis}")
    return tensor(value_of(op(axis)), dtypes.int32)


def program_id(axis: int) -> tensor:
    """The position of this program on an axis of the grid."""
    return _of_grid(tt.GetProgramIdOp, axis)


def num_programs(axis: int) -> tensor:
    """The length of the grid on an axis."""
    return _of_grid(tt.GetNumProgramsOp, axis)


def swizzle2d(i: Any, j: Any, size_i: Any, size_j: Any, size_g: Any) -> tuple[Any, Any]:
    """Where element `(i, j)` of a row-major grid goes if each `size_g` rows are column-major."""
    position, group = i * size_j + j, size_g * size_j
    first_row = position // group * size_g
    rows, within = minimum(size_i - first_row, size_g), position % group
    return first_row + within % rows, within // rows
