"""What each op of a kernel reads and writes, and on which pipe."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects import affine, arith, func, memref, scf
from xdsl.ir import Operation, SSAValue
from xdsl.traits import SymbolTable

from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.atomics import is_atomic
from hfusion_xdsl.dialects.effects import own_effects
from hfusion_xdsl.dialects.hivm import Pipe
from hfusion_xdsl.target.description import Target

from ...nests.views import memref_type, root_of
from ...support.liveness import byte_size
from ...support.slots import SLOTS, loops_around, slot_of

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

    def takes_turns_with(self, other: Access, loop: Operation) -> bool:
        """Whether the two meet only in iterations that have the same slot."""
        is_same = (self.start, self.end) == (other.start, other.end)
        return is_same and self.slotted is loop and other.slotted is loop


@dataclass(eq=False)
class Step:
    """What an op does on one pipe, perhaps in its regions."""

    op: Operation
    pipe: Pipe
    accesses: set[Access]

    def conflicts(self, other: Step) -> list[tuple[Access, Access]]:
        return [(a, b) for a in self.accesses for b in other.accesses if a.conflicts(b)]


class SlowPath(NamedTuple):
    """A side of a branch that is a scalar loop. It gets a barrier at each end, and is no step:
    flags for it would hold up the scalar unit even where the branch is not taken."""

    first: Operation
    last: Operation
    accesses: set[Access]


class Accesses:
    """Those of each op in a kernel whose buffers are placed. Reads of GM that the kernel never
    writes are left out, as nothing has to wait for them."""

    def __init__(self, kernel: func.FuncOp, target: Target):
        self.target = target
        self.own: dict[Operation, list[Access]] = {}
        self.opaque: set[Operation] = set()
        """The ops that may touch any memory, on any pipe."""
        self.observable: set[Operation] = set()
        for op in kernel.body.walk():
            effects, pipe = own_effects(op), _pipe_of(op)
            roots = map(root_of, (*effects.reads, *effects.writes))
            if pipe is not None and all(_is_known(root, kernel) for root in roots):
                self.own[op] = [
                    *(self._access(pipe, False, value) for value in effects.reads),
                    *(self._access(pipe, True, value) for value in effects.writes),
                ]
            elif effects.is_unknown or effects.reads or effects.writes:
                self.opaque.add(op)
            elif effects.is_observable:
                self.observable.add(op)
        if not self.opaque:
            written = {None, *(a.root for found in self.own.values() for a in found if a.writes)}
            for found in self.own.values():
                found[:] = [access for access in found if access.root in written]
        self._release()
        self.slow_paths = list(self._take_slow_paths(kernel))

    def steps(self, op: Operation) -> list[Step]:
        """One for each pipe that an op uses."""
        found = {access for inner in op.walk() for access in self.own.get(inner, ())}
        used = [pipe for pipe in Pipe if any(access.pipe is pipe for access in found)]
        return [Step(op, pipe, {a for a in found if a.pipe is pipe}) for pipe in used]

    def holds_opaque(self, op: Operation) -> bool:
        return any(map(op.is_ancestor, self.opaque))

    def _release(self) -> None:
        """A signal may tell another program to read what this one has stored, or to overwrite what
        it has loaded. So it counts as a write of all GM that the kernel both loads and writes.
        A signal is an atomic, or a store to a flag: memory of which a `while` loads one element."""
        flags = {root_of(op.src) for op in self.own if isinstance(op, hivm.LoadOp) and _polls(op)}
        stores = [op for op in self.own if isinstance(op, hivm.StoreOp)]
        plain = (a for op, found in self.own.items() if not is_atomic(op) for a in found)
        loaded = {a.root for a in plain if a.root is not None and not a.writes}
        shared = loaded.intersection(a.root for own in self.own.values() for a in own if a.writes)
        for op in stores:
            if is_atomic(op) or root_of(op.dst) in flags:
                self.own[op] += (Access(Pipe.MTE3, True, root) for root in shared)

    def _take_slow_paths(self, kernel: func.FuncOp) -> Iterator[SlowPath]:
        branches = (op for op in kernel.walk() if isinstance(op, scf.IfOp))
        for branch in (op for op in branches if any(loops_around(op))):
            for side in (block for region in branch.regions for block in region.blocks):
                steps = [step for op in side.ops for step in self.steps(op)]
                is_scalar = all(step.pipe is Pipe.S for step in steps)
                if is_scalar and any(isinstance(step.op, scf.ForOp) for step in steps):
                    taken = {access for op in side.walk() for access in self.own.pop(op, ())}
                    yield SlowPath(steps[0].op, steps[-1].op, taken)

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
        for loop in loops_around(placed):
            if (start := (address - slot_of(loop) * size).constant) is not None:
                return Access(pipe, writes, None, start, start + SLOTS * size, loop)
        return Access(pipe, writes, None, 0, ub_bytes)


def _polls(load: hivm.LoadOp) -> bool:
    """Whether it loads one element, and the innermost loop around it is a `while`."""
    around = load.parent_op()
    while isinstance(around, scf.IfOp):
        around = around.parent_op()
    return isinstance(around, scf.WhileOp) and memref_type(load.src).get_shape() == (1,)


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
