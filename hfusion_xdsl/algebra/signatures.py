"""Checks that a scalar op exists, and takes the operands that it is given."""

from collections.abc import Sequence
from difflib import get_close_matches

from .kinds import I1, Kind, UnsupportedError
from .ops import PREDICATES, SCALAR_OPS, ScalarOp
from .scope import current_scope


def checked_op(name: str, kinds: Sequence[Kind], predicate: str) -> ScalarOp:
    """The op of that name, if it has this predicate and takes operands of these kinds."""
    if (op := SCALAR_OPS.get(name)) is None:
        guesses = get_close_matches(name, SCALAR_OPS, 1)
        raise UnsupportedError(
            f"there is no scalar op '{name}'" + "".join(f"; did you mean '{g}'?" for g in guesses)
        )
    if len(kinds) != op.arity:
        raise UnsupportedError(f"'{name}' takes {op.arity} operands, not {len(kinds)}")
    if current_scope() is not None:
        _check_alike(name, kinds)
    if op.takes == ("integers" if kinds[0].is_float else "floats"):
        raise UnsupportedError(f"'{name}' takes {op.takes}, not {kinds[0]}")
    if predicate not in PREDICATES.get(name, ("",)):
        raise UnsupportedError(f"'{name}' has no predicate '{predicate}'")
    return op


def _check_alike(name: str, kinds: Sequence[Kind]) -> None:
    """The verifier has done this for the ops of a program, but not for those of a rule."""
    if name == "arith.select":
        condition, *kinds = kinds
        if condition is not I1:
            raise UnsupportedError(f"a condition is an i1, not {condition}: use `compare`")
    a, *others = kinds[:1] if name == "math.fpowi" else kinds
    for b in others:
        if b is not a:
            raise UnsupportedError(f"'{name}' cannot mix {a} and {b}: use `convert`")
