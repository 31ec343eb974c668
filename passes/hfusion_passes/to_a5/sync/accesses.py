"""What each op of a kernel reads and writes, and on which pipe."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects import affine, arith, func, memref, scf
from xdsl.ir import Block, Operation, SSAValue
from xdsl.traits import SymbolTable

from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.effects import own_effects
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.target.description import Target

from ...nests.views import memref_type, root_of
from ...support.liveness import byte_size
from ...support.slots import SLOTS, slot_of

_PIPES: dict[type[Operation], Pipe] = {
    hivm.LoadOp: Pipe.MTE2,
    hivm.StoreOp: Pipe.MTE3,
    hivm.CopyOp: Pipe.V,
    **dict.fromkeys((memref.LoadOp, memref.StoreOp, affine.LoadOp, affine.StoreOp), Pipe.S),
}


@dataclass(frozen=True)
class Access:
    pipe: Pipe
    writes: bool
    root: SSAValue | None
    """An argument or a global in GM, which counts as a whole. None for UB, where bytes tell."""
    start: int = 0
    end: int = 1
    slotted: Operation | None = None
    """The loop whose iterations use the slots of the range in turn."""

    def conflicts(self, other: Access) -> bool:
        overlap = self.root is other.root and self.start < other.end and other.start < self.end
        return overlap and (self.writes or other.writes)


@dataclass(eq=False)
class Step:
    """An op that touches memory, perhaps in its regions."""

    op: Operation
    accesses: set[Access]
    pipe: Pipe
    """`ALL` if it uses several pipes, or holds an opaque op."""
    is_opaque: bool
    """Whether the op itself may touch any memory, on any pipe."""

    def conflicts(self, other: Step) -> list[tuple[Access, Access]]:
        return [(a, b) for a in self.accesses for b in other.accesses if a.conflicts(b)]


class Accesses:
    """Those of each op in a kernel whose buffers are placed."""

    def __init__(self, kernel: func.FuncOp, target: Target):
        self.target = target
        self._own: dict[Operation, list[Access]] = {}
        self._opaque: set[Operation] = set()
        for op in kernel.body.walk():
            effects, pipe = own_effects(op), _pipe_of(op)
            roots = map(root_of, (*effects.reads, *effects.writes))
            if pipe is not None and all(_is_known(root, kernel) for root in roots):
                self._own[op] = [
                    *(self._access(pipe, False, value) for value in effects.reads),
                    *(self._access(pipe, True, value) for value in effects.writes),
                ]
            elif effects.is_unknown or effects.reads or effects.writes:
                self._opaque.add(op)

    def steps(self, block: Block) -> Iterator[Step]:
        for op in list(block.ops):
            inside = list(op.walk())
            found = {access for inner in inside for access in self._own.get(inner, ())}
            pipes = {access.pipe for access in found}
            if len(pipes) > 1 or not self._opaque.isdisjoint(inside):
                yield Step(op, found, Pipe.ALL, op in self._opaque)
            elif pipes:
                yield Step(op, found, pipes.pop(), False)

    def _access(self, pipe: Pipe, writes: bool, value: SSAValue) -> Access:
        root, ub_bytes = root_of(value), self.target.ub_bytes
        if not isinstance(placed := root.owner, hivm.PointerCastOp):
            return Access(pipe, writes, root)
        source, size = placed.addrs[0], byte_size(root) or ub_bytes
        if isinstance(source.owner, arith.IndexCastOp):
            source = source.owner.input
        address = Scalars().index(source)
        if address.constant is not None:
            return Access(pipe, writes, None, address.offset, address.offset + size)
        for loop in _loops_around(placed):
            if (start := (address - slot_of(loop) * size).constant) is not None:
                return Access(pipe, writes, None, start, start + SLOTS * size, loop)
        return Access(pipe, writes, None, 0, ub_bytes)


def _is_known(root: SSAValue, kernel: func.FuncOp) -> bool:
    """Whether it is known what a memref may overlap. That of an `arith.select` is not."""
    if isinstance(root.owner, hivm.PointerCastOp):
        return memref_type(root).memory_space == hivm.UB
    return root.owner is kernel.body.block or isinstance(root.owner, memref.GetGlobalOp)


def _pipe_of(op: Operation) -> Pipe | None:
    """The pipe of an op that reaches no memory but its operands."""
    if not isinstance(op, func.CallOp):
        return _PIPES.get(type(op))
    # An instruction that declares no effects still has only the memrefs that its function has.
    callee = SymbolTable.lookup_symbol(op, op.callee)
    if callee is None or hivm.VECTOR_FUNCTION not in callee.attributes:
        return None
    return None if any(isinstance(o, hivm.PointerCastOp) for o in callee.walk()) else Pipe.V


def _loops_around(op: Operation) -> Iterator[scf.ForOp]:
    around = op
    while around := around.parent_op():
        if isinstance(around, scf.ForOp):
            yield around
