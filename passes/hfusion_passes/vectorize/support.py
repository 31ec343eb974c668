"""Which scalar ops the vector unit can do, directly or by a short sequence."""

from hfusion_xdsl.rules.elements import BF16, F16, F32, Apply, Element, Position, Read, known
from hfusion_xdsl.rules.index import Quotient
from hfusion_xdsl.rules.nodes import Instances, Node, walk

FLOATS = (F16, BF16, F32)
_ON_FLOATS = frozenset(
    [
        "addf",
        "subf",
        "mulf",
        "divf",
        "negf",
        "absf",
        "copysign",
        "maximumf",
        "minimumf",
        "maxnumf",
        "minnumf",
        "cmpf",
        "extf",
        "truncf",
        "exp",
        "exp2",
        "log",
        "log2",
        "log10",
        "sqrt",
        "rsqrt",
        "floor",
        "ceil",
        "round",
        "roundeven",
        "trunc",
        "sitofp",
        "uitofp",
        "fptosi",
        "fptoui",
    ]
)
_ON_INTEGERS = frozenset(
    [
        "addi",
        "subi",
        "muli",
        "andi",
        "ori",
        "xori",
        "minsi",
        "maxsi",
        "minui",
        "maxui",
        "absi",
        "cmpi",
        "extsi",
        "extui",
        "trunci",
        "index_cast",
    ]
)
_SHIFTS = ("shli", "shrsi", "shrui")
_DIVISIONS = ("divui", "remui", "divsi", "remsi", "floordivsi")


def short_name(node: Apply) -> str:
    return node.name.partition(".")[2]


def is_uniform(node: Node) -> bool:
    """Whether a value is the same throughout a nest, and needs no memory."""
    return not node.axes and not any(isinstance(part, Read) for part in walk([node]))


def log2(value: int | None) -> int | None:
    """The exponent of a power of two."""
    return value.bit_length() - 1 if value and value > 0 and not value & (value - 1) else None


def lacks_instruction(node: Node) -> str | None:
    """The name of the op, if this one node of a nest has to run on the scalar unit."""
    if isinstance(node, Position):
        divided = any(
            isinstance(part, Quotient) and part.axes and log2(part.divisor.constant) is None
            for part in walk([node.index], Instances(Element))
        )
        return "arith.floordivsi" if divided else None
    if not isinstance(node, Apply) or _has_instruction(node) or is_uniform(node):
        return None
    return node.name


def _has_instruction(node: Apply) -> bool:
    name, kinds = short_name(node), [node.kind, *(operand.kind for operand in node.operands)]
    if name in ("select", "bitcast"):
        return all(
            kind.bits in (1, 8, 16, 32) or (kind.bits == 64 and not kind.is_float) for kind in kinds
        )
    if any(kind.is_float for kind in kinds):
        return name in _ON_FLOATS and all(
            k in FLOATS if k.is_float else k.bits in (1, 8, 16, 32) for k in kinds
        )
    if any(kind.bits not in (1, 8, 16, 32, 64) for kind in kinds):
        return False
    if name in _SHIFTS:
        return node.kind.bits in (8, 16, 32) or (
            node.kind.bits == 64 and known(node.operands[1]) is not None
        )
    if name in _DIVISIONS:
        return node.kind.bits > 1 and log2(known(node.operands[1])) is not None
    return name in _ON_INTEGERS
