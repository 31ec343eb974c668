"""What each op of a kernel reads and writes, and on which pipe."""

from __future__ import annotations

from dataclasses import dataclass

from xdsl.dialects import affine, func, memref, scf
from xdsl.ir import Operation, SSAValue
from xdsl.traits import SymbolTable

from hfusion_xdsl import target
from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.dialects.hivm import Pipe

from ...nests.views import is_memref, root_of
from ...support.liveness import byte_size
from ...support.slots import slot_of


@dataclass(frozen=True)
class Access:
    pipe: Pipe
    writes: bool
    root: SSAValue | None
    """An argument or a global in GM. None for UB, where addresses tell."""
    start: int = 0
    end: int = 1
    slotted: Operation | None = None
    """The loop whose iterations use the two halves of the range in turn."""

    def conflicts(self, other: Access) -> bool:
        overlap = self.root is other.root and self.start < other.end and other.start < self.end
        return overlap and (self.writes or other.writes)


def accesses(outer: Operation) -> set[Access]:
    found: set[Access] = set()
    for op in outer.walk():
        if isinstance(op, hivm.LoadOp | hivm.StoreOp):
            pipe = Pipe.MTE2 if isinstance(op, hivm.LoadOp) else Pipe.MTE3
            found |= {_access(pipe, False, op.src), _access(pipe, True, op.dst)}
        elif isinstance(op, memref.LoadOp | affine.LoadOp | memref.StoreOp | affine.StoreOp):
            found.add(_access(Pipe.S, not op.results, op.memref))
        elif isinstance(op, func.CallOp):
            callee = SymbolTable.lookup_symbol(op, op.callee)
            assert isinstance(callee, func.FuncOp)
            for operand, argument in zip(op.arguments, callee.args):
                if is_memref(operand):
                    reads = all(
                        isinstance(u.operation, ave.VLoadOp | ave.VGatherOp) for u in argument.uses
                    )
                    found.add(_access(Pipe.V, not reads, operand))
    return found


def _access(pipe: Pipe, writes: bool, value: SSAValue) -> Access:
    root = root_of(value)
    if not isinstance(placed := root.owner, hivm.PointerCastOp):
        return Access(pipe, writes, root)
    source, size = placed.addrs[0], byte_size(root) or target.UB_BYTES
    if isinstance(source.owner, Operation) and source.owner.name == "arith.index_cast":
        source = source.owner.operands[0]
    address = Scalars().index(source)
    if address.constant is not None:
        return Access(pipe, writes, None, address.offset, address.offset + size)
    loop = placed.parent_op()
    while loop is not None:
        if (
            isinstance(loop, scf.ForOp)
            and (start := (address - slot_of(loop) * size).constant) is not None
        ):
            return Access(pipe, writes, None, start, start + 2 * size, loop)
        loop = loop.parent_op()
    return Access(pipe, writes, None, 0, target.UB_BYTES)
