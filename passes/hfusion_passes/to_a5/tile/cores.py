"""Spreading tiles over cores. Cores never wait for each other, so they must share nothing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

from xdsl.dialects import builtin, func, scf
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.elements import I64, Scalar, index_of
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, as_index
from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.diagnostics import CompileError, remark
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.dialects.atomics import is_atomic
from hfusion_xdsl.dialects.effects import Print, effects_of, own_effects
from hfusion_xdsl.target.description import Target

from ...nests.emit import Emitter
from ...nests.nest import NeedsScalarUnit, Nest
from ...nests.overlap import has_aliases, may_overlap
from ...nests.parallel import NEST_OPS
from ...nests.raising import raise_nest
from ...nests.views import on_chip, root_of
from ...support.func import cores_of, is_from_ttir, lowering
from .strides import unproved_strides
from .transfers import movable_pieces


@dataclass(frozen=True)
class Cores:
    """Nests that write GM are shared out. Those that write UB run on every core."""

    count: int = 1
    index: Index = ZERO
    """Of the core that is running."""
    shared: frozenset[SSAValue] = frozenset()
    """The buffers in GM that other cores may be writing at any time."""

    def share(self, nest: Nest) -> tuple[Index, Index]:
        """The first tile of this core, and the distance to its next."""
        if self.count == 1 or on_chip(nest.stores[0].root):
            return ZERO, ONE
        return self.index, as_index(self.count)


def spread(function: func.FuncOp, count: int, target: Target) -> Cores:
    """Mark a function to run on `count` cores if that is proved safe, and else say why not."""
    if not 1 <= count <= target.vector_cores:
        message = f"the target has 1 to {target.vector_cores} cores, not {count}"
        raise CompileError(message, function)
    if count == 1:  # The other programs of a launch write what this one does.
        has_others = cores_of(function) > 1 or is_from_ttir(function)
        written = effects_of(function).writes if has_others else ()
        return Cores(shared=frozenset(map(root_of, written)))
    if is_triton_kernel(function):
        raise CompileError("a Triton kernel is spread by its grid, not by `cores`", function)
    if any(isinstance(op, hivm.GetBlockIdxOp) for op in function.walk()):
        reason = f"this function shares out its own work, over the cores of `{convention.CORES}`"
        remark(f"cores={count} is ignored: {reason}", function)
        return spread(function, 1, target)
    if any(map(is_atomic, function.walk())):
        return _one_core(function, "it has atomics")
    ops = list(_unbranched(function.body.block.ops))
    nests: list[Nest] = []
    try:
        for op in (op for op in ops if isinstance(op, NEST_OPS)):
            with lowering(op):
                nests += movable_pieces(raise_nest(op))
    except NeedsScalarUnit as reason:
        return _one_core(function, str(reason))
    shared = frozenset(root for nest in nests for root in nest.written_roots if not on_chip(root))
    others = [op for op in ops if not isinstance(op, NEST_OPS)]
    if reason := next(_obstacles(nests, others, shared), None):
        return _one_core(function, reason)
    function.attributes[convention.CORES] = builtin.IntegerAttr(count, 64)
    emitter = Emitter(InsertPoint.at_start(function.body.block), function)
    return Cores(count, index_of(Scalar(I64, emitter.insert(hivm.GetBlockIdxOp()).result)), shared)


def may_load_its_stores(piece: Nest) -> bool:
    """Whether DMA may load, for one tile of a parallel piece, what it stores for another.

    The piece's values never depend on that. But if-conversion clamps a conditional read, and DMA
    then loads all that the clamp allows.
    """
    updated = piece.read_roots & piece.written_roots
    return not all(map(on_chip, updated)) and has_aliases(piece)


def _one_core(function: func.FuncOp, reason: str) -> Cores:
    remark(f"this function runs on one core: {reason}", function)
    return Cores()


def _unbranched(ops: Iterable[Operation]) -> Iterator[Operation]:
    """The ops, with those of each `scf.if` in its place."""
    for op in ops:
        if isinstance(op, scf.IfOp):
            blocks = (block for region in op.regions for block in region.blocks)
            yield from _unbranched(inner for block in blocks for inner in block.ops)
        else:
            yield op


def _obstacles(
    nests: Sequence[Nest], others: Sequence[Operation], shared: frozenset[SSAValue]
) -> Iterator[str]:
    """Each reason why two cores might use one element of `shared`, and one of them write it."""
    for op in others:
        effects = own_effects(op)
        prints = op.prints if isinstance(op, hivm.DebugOp) else isinstance(op, Print)
        if op.regions or effects.writes or effects.is_unknown or prints:
            yield f"it holds '{op.name}' outside a parallel nest"
        if not shared.isdisjoint(map(root_of, effects.reads)):
            yield "it reads back one element of what it wrote to GM"
    for nest in nests:
        if unproved_strides(nest):
            yield "the sign of a stride is known only at run time"
        if nest.written_roots & shared and (nest.fold or not nest.written_roots <= shared):
            yield "a nest accumulates in GM, or writes both GM and UB"
        if may_load_its_stores(nest):
            yield "a conditional read may reach what another core writes to GM"
    for writer, user in permutations(nests, 2):
        for store in (store for store in writer.stores if store.root in shared):
            if any(may_overlap(store.target, writer, access, user) for access in user.accesses):
                yield "one nest uses what another writes to GM, and cores cannot wait"
