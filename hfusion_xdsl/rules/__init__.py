"""Element rules: how an op says where each element of its result comes from.

An op with a rule gets fusion, loops, A5 code and simulation. See docs/extending.md.
"""

from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import (
    Element,
    apply,
    compare,
    constant,
    lookup,
    position,
    read,
    select,
    shape,
    size,
    where,
)
from hfusion_xdsl.algebra.from_ir import offset, scalar
from hfusion_xdsl.algebra.index import Index, maximum, minimum
from hfusion_xdsl.algebra.recurrences import fold

from . import elementwise as elementwise
from . import movement as movement
from . import sums as sums
from .registry import element_rule, has_rule, numpy_reference

__all__ = [
    "Element",
    "Index",
    "apply",
    "compare",
    "constant",
    "convert",
    "element_rule",
    "fold",
    "has_rule",
    "lookup",
    "maximum",
    "minimum",
    "numpy_reference",
    "offset",
    "position",
    "read",
    "scalar",
    "select",
    "shape",
    "size",
    "where",
]
