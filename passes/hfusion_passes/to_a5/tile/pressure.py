"""Where to split a nest whose values would not all fit in registers at once."""

from collections.abc import Sequence

from hfusion_xdsl.algebra.elements import I1, I64, Apply
from hfusion_xdsl.algebra.nodes import Node, walk
from hfusion_xdsl.target import Target

from ...nests.nest import Nest

_RESERVED, _RESERVED_FOR_EXPANSIONS, _RESERVED_MASKS = 6, 14, 2
"""Registers for the steps inside one op, for addresses, and for the vectorizer's own margin."""


def spilled(nest: Nest, target: Target) -> list[Apply]:
    """The values that go through UB, each from a loop of its own.

    Values are taken in the vectorizer's order. Where too many are live, the one whose last use is
    furthest off is spilled. What is loaded or uniform does not count, as it can be made again.
    """
    roots = [store.value for store in nest.stores]
    order = [node for node in walk(roots, children=_operands) if isinstance(node, Apply)]
    last_use = {used: at for at, node in enumerate(order) for used in _operands(node)}
    expands = any(node.op.is_slow or node.kind.bits == 64 for node in order)
    reserved = _RESERVED_FOR_EXPANSIONS if expands else _RESERVED
    # A comparison of pairs holds two masks beside its result.
    masks = _RESERVED_MASKS + 2 * any(map(_compares_pairs, order))
    room = {
        False: max(target.vector_registers - reserved, 2),
        True: max(target.mask_registers - masks, 2),
    }
    live: list[Apply] = []
    found: list[Apply] = []
    for at, node in enumerate(order):
        is_mask = node.kind is I1
        live = [each for each in (*live, node) if last_use.get(each, at) > at and _is_held(each)]
        rivals = sorted((n for n in live if (n.kind is I1) == is_mask), key=last_use.__getitem__)
        while sum(2 if each.kind.bits == 64 else 1 for each in rivals) > room[is_mask]:
            found.append(rivals.pop())
            live.remove(found[-1])
    return found


def _operands(node: Node) -> Sequence[Apply]:
    """Those that the lanes compute, the longest chain first."""
    operands = node.operands if isinstance(node, Apply) else ()
    computed = (each for each in operands if isinstance(each, Apply) and each.axes)
    return sorted(computed, key=lambda each: -each.rank[1])


def _is_held(node: Apply) -> bool:
    """A comparison of loaded values is made again too, if it is one instruction."""
    return not node.predicate or bool(_operands(node)) or _compares_pairs(node)


def _compares_pairs(node: Apply) -> bool:
    return bool(node.predicate) and node.operands[0].kind is I64
