"""Spreading tiles over cores. Cores never wait for each other, so they must share nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations

from xdsl.dialects import affine, builtin, func, memref, scf
from xdsl.ir import Operation
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.elements import I64, Scalar, index_of
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, as_index
from hfusion_xdsl.diagnostics import CompileError, remark
from hfusion_xdsl.dialects import hivm

from ...nests.emit import Emitter
from ...nests.nest import NeedsScalarUnit, Nest
from ...nests.overlap import may_overlap
from ...nests.parallel import NEST_OPS
from ...nests.raising import raise_nest
from ...nests.views import on_chip, root_of
from ...support.func import is_triton_kernel
from .strides import unproved_strides
from .transfers import movable_pieces


class Cores:
    """Nests that write GM are shared out. Those that write UB run on every core."""

    def __init__(self, function: func.FuncOp, count: int):
        self.count, self._index = count, ZERO
        if count == 1:
            return
        if is_triton_kernel(function):
            raise CompileError("a Triton kernel is spread by its grid, not by `cores`", function)
        try:
            _check(function.body.block.ops)
        except NeedsScalarUnit as reason:
            remark(f"this function runs on one core: {reason}", function)
            self.count = 1
            return
        function.attributes[convention.CORES] = builtin.IntegerAttr(count, 64)
        emitter = Emitter(InsertPoint.at_start(function.body.block), function)
        self._index = index_of(Scalar(I64, emitter.insert(hivm.GetBlockIdxOp()).result))

    def share(self, nest: Nest) -> tuple[Index, Index]:
        """The first tile of this core, and the distance to its next."""
        if self.count == 1 or on_chip(nest.stores[0].root):
            return ZERO, ONE
        return self._index, as_index(self.count)


def _unbranched(ops: Iterable[Operation]) -> Iterator[Operation]:
    """The ops, with those of each `scf.if` in its place."""
    for op in ops:
        if isinstance(op, scf.IfOp):
            blocks = (block for region in op.regions for block in region.blocks)
            yield from _unbranched(inner for block in blocks for inner in block.ops)
        else:
            yield op


def _nests(ops: Iterable[Operation]) -> list[Nest]:
    found: list[Nest] = []
    for op in ops:
        if isinstance(op, NEST_OPS):
            found += (pieces := movable_pieces(raise_nest(op)))
            if any(map(unproved_strides, pieces)):
                raise NeedsScalarUnit("the sign of a stride is known only at run time")
        elif op.regions or isinstance(op, memref.StoreOp | affine.StoreOp):
            raise NeedsScalarUnit(f"it holds '{op.name}' outside a parallel nest")
    return found


def _check(ops: Iterable[Operation]) -> None:
    ops = list(_unbranched(ops))
    nests = _nests(ops)
    shared = {root for nest in nests for root in nest.written_roots if not on_chip(root)}
    for nest in nests:
        places = {on_chip(root) for root in nest.written_roots}
        if len(places) > 1 or (False in places and nest.fold):
            raise NeedsScalarUnit("a nest accumulates in GM, or writes both GM and UB")
    for op in ops:
        if isinstance(op, memref.LoadOp | affine.LoadOp) and root_of(op.memref) in shared:
            raise NeedsScalarUnit("it reads back one element of what it wrote to GM")
    for pair in combinations(nests, 2):
        for a, b in (pair, pair[::-1]):
            for store in (store for store in a.stores if store.root in shared):
                accesses = (*b.reads, *(other.target for other in b.stores))
                if any(may_overlap(store.target, a, access, b) for access in accesses):
                    raise NeedsScalarUnit(
                        "one nest uses what another writes to GM, and cores cannot wait"
                    )
