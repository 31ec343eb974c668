"""Which values of a nest the vector unit can compute, and at what cost.

Nothing is listed here. An op is supported if it can be legalized on its own.
"""

from collections.abc import Sequence
from functools import lru_cache

from hfusion_xdsl.algebra.elements import I1, I32, Apply, Element, Position, apply, known
from hfusion_xdsl.algebra.index import Quotient
from hfusion_xdsl.algebra.nodes import Instances, Node, walk
from hfusion_xdsl.target.a5_instructions import FLOATS, INTEGERS
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.instructions import Match, Timing

from ..nests.bounds import Domain
from ..nests.nest import NeedsScalarUnit, Nest
from .legalize import Legalizer, best_match, cover, operands_first, varying_values
from .values import Held, NoInstruction, is_uniform, log2


def scalar_only(nest: Nest, target: Target) -> set[Node]:
    """The nodes of a nest that have to run on the scalar unit."""
    return {node for node in _computed(nest, target) if _timings(node, target) is None}


def check_supported(nest: Nest, target: Target) -> None:
    for node in varying_values(nest, target):
        if isinstance(node, Apply) and _timings(node, target) is None:
            raise NeedsScalarUnit(f"the vector unit has no instruction for {_named(node)}")


def is_supported(node: Node, target: Target) -> bool:
    return _timings(node, target) is not None


def _named(node: Apply) -> str:
    """An op, with the least usual of its types."""
    kinds = [part.kind for part in (*node.operands, node)]
    odd = (kind for kind in kinds if kind not in (I1, *INTEGERS, *FLOATS))
    return f"'{node.name}' on {next(odd, kinds[0])}"


def arithmetic_timings(nest: Nest, target: Target) -> list[Timing]:
    """The instructions that compute one register of a nest, apart from loads and stores."""
    return [timing for node in _computed(nest, target) for timing in _timings(node, target) or ()]


def _computed(nest: Nest, target: Target) -> list[Node]:
    roots = [node for store in nest.stores for node in (store.value, *store.target.index)]
    return operands_first(roots, lambda node: cover(node, target))


def _timings(node: Node, target: Target) -> Sequence[Timing] | None:
    if isinstance(node, Position):
        parts = walk([node.index], Instances(Element))
        quotients = (part for part in parts if isinstance(part, Quotient) and part.axes)
        return [timing for part in quotients for timing in _quotient_timings(part, target)]
    if not isinstance(node, Apply) or is_uniform(node):
        return ()
    if match := cover(node, target):
        return [target.instruction_set.timing(match.instruction, node.kind)]
    operands = (x if known(x) is not None else Held(x.kind, n) for n, x in enumerate(node.operands))
    return _timings_alone(Apply(node.kind, node.name, node.predicate, tuple(operands)), target)


def _quotient_timings(quotient: Quotient, target: Target) -> Sequence[Timing]:
    """An estimate, which takes the index to fit in 32 bits."""
    if log2(divisor := quotient.divisor.constant) is not None:
        return ()
    division = apply("arith.divsi", Held(I32, 0), Held(I32, 1) if divisor is None else divisor)
    return _timings(division, target) or ()


@lru_cache(maxsize=4096)
def _timings_alone(node: Apply, target: Target) -> Sequence[Timing] | None:
    legalizer, instructions = Legalizer(Domain(), target), target.instruction_set

    def choose(value: Node) -> Match | None:
        return best_match(value, target)

    try:
        legal = legalizer.halves(node)
    except NoInstruction:
        return None
    chosen = ((value, choose(value)) for value in operands_first(legal, choose))
    return [
        instructions.timing(match.instruction, value.kind)
        for value, match in chosen
        if match and isinstance(value, Element)
    ]
