"""Which ops write which buffers, and which tensors are live when they do."""

from functools import cached_property

from xdsl.dialects import func, memref
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl.dialects import upstream
from hfusion_xdsl.dialects.atomics import is_atomic
from hfusion_xdsl.dialects.effects import own_effects
from hfusion_xdsl.rules.registry import destinations, has_rule

from ..nests.views import is_memref, root_of, users_of

_BUFFERS = (func.FuncOp, memref.AllocOp, memref.AllocaOp, memref.GetGlobalOp, upstream.ToMemrefOp)
"""A memref from one of these is a buffer of its own. One from any other op could be any memory."""


def written_roots(outer: Operation) -> list[SSAValue] | None:
    """The buffers that an op and its regions may write, or None if that could be any."""
    found: dict[SSAValue, None] = {}
    for op in outer.walk():
        if (roots := _own_writes(op)) is None:
            return None
        found |= dict.fromkeys(roots)
    return list(found)


def _own_writes(op: Operation) -> list[SSAValue] | None:
    if has_rule(op):  # The rule says all that the op does, though the op may have no traits.
        written = list(filter(is_memref, destinations(op)))
    elif (effects := own_effects(op)).is_unknown:
        return None
    else:
        written = effects.writes
    roots = list(map(root_of, written))
    makers = (r.owner.parent_op() if isinstance(r.owner, Block) else r.owner for r in roots)
    return roots if all(isinstance(maker, _BUFFERS) for maker in makers) else None


def anchor(op: Operation, value: SSAValue) -> Operation:
    """`op`, or the op around it in the block that defines `value`."""
    block = _block_of(value)
    return (block and block.find_ancestor_op_in_block(op)) or op


class ProgramOrder:
    """The order of some ops as the program has them. What the lowering adds has no place in it."""

    def __init__(self, scope: Operation):
        self._scope = scope
        self._places = {op: place for place, op in enumerate(scope.walk(region_first=True))}

    def is_live(self, value: SSAValue, writer: Operation) -> bool:
        """Whether a tensor is still needed after a write by this op, or by one in its regions."""
        block = _block_of(value)
        if block is None or not block.is_ancestor(writer):
            return False
        # An op without regions reads its own operands before it writes.
        first = self._places[writer] + (not writer.regions)
        users = (anchor(use.operation, value) for use in value.uses)
        return any(self._places.get(user, -1) >= first for user in users)

    def is_written(self, root: SSAValue) -> bool:
        """Whether any op may write a buffer."""
        return any(writer in self._places for writer in self._writers(root))

    def is_written_from(self, op: Operation, root: SSAValue) -> bool:
        """Whether a buffer may be written once `op` is reached, as in a later iteration."""
        first = self._places[anchor(op, root)]
        return any(self._places.get(anchor(w, root), -1) >= first for w in self._writers(root))

    def _writers(self, root: SSAValue) -> list[Operation]:
        known = (user for user, _ in users_of(root) if root in (_own_writes(user) or ()))
        return [*known, *self._unknown_writers]

    def overwritten_after(self, op: Operation) -> list[SSAValue] | None:
        """The buffers that an op may write. One that atomics update may be a lock or a counter:
        once that is written, other programs may write whatever arguments this one does."""
        roots = written_roots(op)
        if roots is None or self._updated.isdisjoint(roots):
            return roots
        return None if self._unknown_writers else [*roots, *self._written_arguments]

    @cached_property
    def _updated(self) -> set[SSAValue]:
        atomics = filter(is_atomic, self._places)
        return {root for op in atomics for root in _own_writes(op) or ()}

    @cached_property
    def _written_arguments(self) -> list[SSAValue]:
        roots = (root for op in self._places for root in _own_writes(op) or ())
        return [root for root in dict.fromkeys(roots) if isinstance(root.owner, Block)]

    @cached_property
    def _unknown_writers(self) -> list[Operation]:
        return [op for op in self._places if op is not self._scope and _own_writes(op) is None]


def _block_of(value: SSAValue) -> Block | None:
    return value.owner.parent if isinstance(value.owner, Operation) else value.owner
