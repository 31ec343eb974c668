"""A program's conditions, as tests on indices."""

from collections.abc import Sequence

from .elements import I32, INDEX, Apply, Element, Read, index_of, resize
from .index import Index, Test, as_signed, interval_of, is_small, maximum, minimum
from .nodes import walk


def as_test(condition: Element, extents: Sequence[Index] = ()) -> tuple[Test, bool]:
    """A condition in loops of these extents as a test, and whether that test is its negation."""
    if isinstance(condition, Apply) and not any(isinstance(n, Read) for n in walk([condition])):
        if condition.name == "arith.andi":
            (a, not_a), (b, not_b) = (as_test(part, extents) for part in condition.operands)
            if not (not_a or not_b):
                return a & b, False
        is_on_indices = condition.name == "arith.cmpi" and condition.operands[0].kind is INDEX
        if is_on_indices and (
            sides := _comparable(*map(index_of, condition.operands), extents=extents)
        ):
            a, b = sides
            tests = {"slt": a < b, "sle": a <= b, "sgt": a > b, "sge": a >= b}
            if condition.predicate in tests:
                return tests[condition.predicate], False
            if condition.predicate in ("eq", "ne"):
                return a.equals(b), condition.predicate == "ne"
    return index_of(resize(condition, I32, signed=False)) >= 1, False


def _comparable(a: Index, b: Index, *, extents: Sequence[Index]) -> tuple[Index, Index] | None:
    """Two indices that compare as these do in 64 bits, and whose difference does not overflow."""

    def clamp(wide: Index, small: Index) -> Index:
        low, high = interval_of(small, extents)
        return minimum(maximum(as_signed(wide), low - 1), high + 1)

    match is_small(a, extents), is_small(b, extents):
        case True, True:
            return a, b
        case True, False if a.axes and not b.axes:
            return a, clamp(b, a)
        case False, True if b.axes and not a.axes:
            return clamp(a, b), b
        case _:
            return None
