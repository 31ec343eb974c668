"""Scalar `math` ops as `arith` ops. The vendor's last stage is not known to take the former."""

from xdsl.dialects import builtin
from xdsl.ir import Operation

from hfusion_xdsl.algebra.convert import ROUNDERS, convert
from hfusion_xdsl.algebra.elements import (
    F32,
    F64,
    I64,
    Apply,
    Element,
    apply,
    bitcast,
    compare,
    resize,
    select,
)
from hfusion_xdsl.algebra.nodes import Node, Rewrite
from hfusion_xdsl.algebra.ops import ScalarOp, scalar_op

from . import doubles, exponentials
from .expansions import Expansion, expand, integer_magnitude, integer_power, set_sign
from .floats import bits_of, magnitude, shift_right, times_sign
from .values import Splat

_REGISTERED = (doubles, exponentials)
"""Importing these registers their expansions."""


def _is_math(op: ScalarOp | None) -> bool:
    return op is not None and op.op_class.dialect_name() == "math"


def is_scalar_math(op: Operation) -> bool:
    return _is_math(scalar_op(op)) and not isinstance(op.results[0].type, builtin.ContainerType)


def is_function(op: ScalarOp) -> bool:
    """Whether it is a `math` op that, as `arith` ops, would need f64."""
    return _is_math(op) and op.name not in _DIRECT


def without_math(value: Element) -> Element:
    return Rewrite(_in_arith)(value)


def _in_arith(node: Node) -> Node:
    if isinstance(node, Splat):
        return without_math(node.scalar)
    if not isinstance(node, Apply) or not _is_math(node.op):
        return node
    if node.name in _DIRECT:
        found = _DIRECT[node.name](node, *node.operands)
    elif node.name == "math.fma":
        found = _fma(*node.operands)
    elif node.kind is not F64:
        wide = (convert(x, F64) if x.kind.is_float else x for x in node.operands)
        found = convert(apply(node.name, *wide), node.kind)
    else:
        found = expand(node)
    assert found is not None, f"'{node.name}' has no expansion for {node.kind}"
    return without_math(found)


def _fma(a: Element, b: Element, c: Element) -> Element:
    """In f64 the product is exact. The sum is rounded to odd, so that it can be rounded again.
    Of f64 itself it rounds twice, as the reference does."""
    if (kind := a.kind) is F64:
        return a * b + c
    product, c = convert(a, F64) * convert(b, F64), convert(c, F64)
    total = product + c
    lost = product - (total - (total - product)) + (c - (total - product))
    odd = (bits_of(total) - shift_right(bits_of(total) ^ bits_of(lost), 63)) | 1
    return convert(select(compare("one", lost, 0), bitcast(odd, F64), total), kind)


def _round(node: Apply, x: Element) -> Element:
    """A sum with the first float that has no fraction bits rounds to the nearest integer."""
    if x.kind.bits < 32:
        return convert(apply(node.name, convert(x, F32)), x.kind)
    size, limit = magnitude(x), 2.0 ** (23 if x.kind is F32 else 52)
    nearest = select(compare("olt", size, limit), size + limit - limit, size)
    down = select(compare("ogt", nearest, size), nearest - 1, nearest)
    goes_up = {
        "math.floor": compare("olt", x, -down),
        "math.ceil": compare("ogt", x, down),
        "math.round": compare("oge", size - down, 0.5),
    }
    if node.name in goes_up:
        return times_sign(select(goes_up[node.name], down + 1, down), x)
    return times_sign(down if node.name == "math.trunc" else nearest, x)


def _count_ones(node: Apply, n: Element) -> Element:
    """Adds up neighbouring fields, which double in width."""
    count = resize(n, I64, signed=False)
    for width in (2**k for k in range((n.kind.bits - 1).bit_length())):
        fields = 2**64 // (2**width + 1)
        count = (count & fields) + (shift_right(count, width) & fields)
    return resize(count, n.kind)


def _leading_zeros(node: Apply, n: Element) -> Element:
    for k in range((n.kind.bits - 1).bit_length()):
        n |= shift_right(n, 2**k)
    return apply("math.ctpop", ~n)


def _trailing_zeros(node: Apply, n: Element) -> Element:
    return apply("math.ctpop", ~n & n - 1)


_DIRECT: dict[str, Expansion] = {
    "math.absf": set_sign,
    "math.copysign": set_sign,
    **dict.fromkeys(ROUNDERS.values(), _round),
    "math.absi": integer_magnitude,
    "math.ctpop": _count_ones,
    "math.ctlz": _leading_zeros,
    "math.cttz": _trailing_zeros,
    "math.ipowi": integer_power,
}
"""The ops that need no wider float."""
