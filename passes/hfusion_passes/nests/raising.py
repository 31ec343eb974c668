"""Read loops, copies and fills as nests. Nothing is assumed about where the loops came from."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from xdsl.dialects import affine, builtin, memref, scf
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl import convention
from hfusion_xdsl.algebra.atoms import may_fault
from hfusion_xdsl.algebra.conditions import as_test
from hfusion_xdsl.algebra.elements import (
    INDEX,
    Apply,
    Element,
    Read,
    UnsupportedError,
    kind_of,
    position,
    resize,
    where,
)
from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.algebra.index import Index, as_index, axes, axis, ceil_div
from hfusion_xdsl.algebra.nodes import Rewrite
from hfusion_xdsl.dialects import hivm

from .bounds import Domain, is_linear
from .dependences import ALIASED
from .masks import with_mask
from .nest import NeedsScalarUnit, Nest, Store, reads_in
from .overlap import has_aliases
from .simplify import simplify
from .views import VIEW_OPS, address_of, flat_view, resolve_size, source_of, view_of

Loop = scf.ForOp | affine.ForOp
Access = memref.LoadOp | memref.StoreOp | affine.LoadOp | affine.StoreOp
NEST_OPS = (scf.ForOp, affine.ForOp, memref.CopyOp, hivm.CopyOp, linalg.FillOp)

_Memory = dict[tuple[SSAValue, Index], Store]
"""What an iteration has stored so far, by root and address."""


def raise_nest(op: Operation, trusts_views: bool = False) -> Nest:
    """The nest that one of `NEST_OPS` runs, or `NeedsScalarUnit` if it is none."""
    if isinstance(op, Loop):
        nest = _Raiser().nest(op)
    else:
        target = view_of(op.operands[1])
        index = axes(len(target.sizes))
        if isinstance(op, linalg.FillOp):
            value = Scalars().element(op.operands[0])
        else:
            value = view_of(op.operands[0]).read(index)
        if value.kind is not target.kind:
            raise UnsupportedError(f"it puts {value.kind} in a buffer of {target.kind}")
        nest = Nest(target.sizes, (Store(target.read(index), value),))
    sizes = Rewrite(resolve_size)
    nest = replace(nest, extents=tuple(map(sizes, nest.extents)), trusts_views=trusts_views)
    nest = nest.map(sizes)
    # Loads were matched with earlier stores by address, which is right only if no others meet.
    if isinstance(op, Loop) and has_aliases(nest):
        raise NeedsScalarUnit(ALIASED.reason)
    return nest


class _Raiser:
    def __init__(self):
        self.scalars = Scalars()
        self.extents: list[Index] = []
        self.inside: set[Operation] = set()

    def nest(self, loop: Loop) -> Nest:
        self.inside = set(loop.walk())
        early: list[Read] = []
        while True:
            body = self._enter(loop)
            inner = [op for op in body.ops if isinstance(op, Loop)]
            if not inner:
                break
            if len(inner) > 1 or self._run((op for op in body.ops if op is not inner[0]), {}):
                raise NeedsScalarUnit("it is not a perfect nest")
            early = reads_in(self.scalars.bound.values())
            loop = inner[0]
        nest = Nest(tuple(self.extents), tuple(map(with_mask, self._run(body.ops, {}).values())))
        if any(source_of(read).root in nest.written_roots for read in early):
            raise NeedsScalarUnit("an outer loop reads memory that an inner one writes")
        return nest

    def _enter(self, loop: Loop) -> Block:
        if isinstance(reason := loop.attributes.get(convention.GUARDED), builtin.StringAttr):
            raise NeedsScalarUnit(reason.data)
        if loop.results:
            raise NeedsScalarUnit("it carries values from one iteration to the next")
        if isinstance(loop, scf.ForOp):
            bounds = [self.scalars.index(value) for value in (loop.lb, loop.ub, loop.step)]
        else:
            bounds = [
                *self.scalars.affine(loop.lowerBoundMap.data, loop.lowerBoundOperands),
                *self.scalars.affine(loop.upperBoundMap.data, loop.upperBoundOperands),
                as_index(loop.step.value.data),
            ]
        if len(bounds) != 3 or any(bound.axes or reads_in([bound]) for bound in bounds):
            raise NeedsScalarUnit("its bounds change from one iteration to the next")
        start, end, step = bounds
        counter = loop.body.block.args[0]
        value = position(start + step * axis(len(self.extents)))
        self.scalars.bound[counter] = resize(value, kind_of(counter.type))
        self.extents.append(ceil_div(end - start, step))
        return loop.body.block

    def _run(self, ops: Iterable[Operation], memory: _Memory) -> _Memory:
        for op in ops:
            if isinstance(op, memref.LoadOp | affine.LoadOp):
                self.scalars.bound[op.results[0]] = _current(self._simple_access(op), memory)
            elif isinstance(op, memref.StoreOp | affine.StoreOp):
                store = Store(self._simple_access(op), self.scalars.element(op.value))
                memory[store.root, store.address] = store
            elif isinstance(op, scf.IfOp):
                self._branch(op, memory)
            elif not isinstance(op, (*VIEW_OPS, scf.YieldOp, affine.YieldOp)):
                self._define(op)
        return memory

    def _define(self, op: Operation) -> None:
        if not self.scalars.define(op):
            raise NeedsScalarUnit(f"it holds '{op.name}'")
        # A counter of a narrower type cannot wrap, so casting it back gives the index itself.
        value = self.scalars.bound[op.results[0]]
        if isinstance(op.operands[0].owner if op.operands else None, Block) and value.kind is INDEX:
            narrow = self.scalars.element(op.operands[0])
            if op.name == "arith.index_cast" and isinstance(narrow, Apply):
                self.scalars.bound[op.results[0]] = narrow.operands[0]
        elif isinstance(op, memref.DimOp) and op.source.owner in self.inside:
            raise NeedsScalarUnit("it asks for the size of a view made in the loop")

    def _simple_access(self, op: Access) -> Read:
        """Simplified, so that two spellings of one address are likely to become one."""
        return simplify(self._access(op), Domain(self.extents))

    def _access(self, op: Access) -> Read:
        view = view_of(op.memref, self.scalars)
        if isinstance(op, affine.LoadOp | affine.StoreOp):
            index = self.scalars.affine(op.map.data, op.indices)
        else:
            index = [self.scalars.index(value) for value in op.indices]
        if op.memref.owner not in self.inside:
            return view.read(index)
        layout = [view.offset, *view.strides]
        if reads_in(layout) or not is_linear(view.offset) or any(s.axes for s in view.strides):
            raise NeedsScalarUnit("it makes a view at an offset that depends on data")
        parts = [*layout, *view.sizes]
        if any(part.axes for part in parts) or may_fault(*parts):
            return flat_view(view.root).read([view.address(index)])
        return replace(view, value=None).read(index)

    def _branch(self, op: scf.IfOp, memory: _Memory) -> None:
        test, negated = as_test(self.scalars.element(op.cond), self.extents)
        blocks = [next(iter(region.blocks), None) for region in op.regions]
        if negated:
            blocks.reverse()
        sides = [self._run(block.ops if block else (), dict(memory)) for block in blocks]
        for key, store in (sides[0] | sides[1]).items():
            then, otherwise = (side[key].value if key in side else store.target for side in sides)
            memory[key] = Store(store.target, where(test, then, otherwise))
        yields = [block.last_op.operands for block in blocks if block and block.last_op]
        for result, *values in zip(op.results, *yields):
            self.scalars.bound[result] = where(test, *map(self.scalars.element, values))


def _current(access: Read, memory: _Memory) -> Element:
    store = memory.get((source_of(access).root, address_of(access)))
    return access if store is None else store.value
