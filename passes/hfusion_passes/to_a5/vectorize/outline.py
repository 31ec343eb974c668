"""Write vector programs as a function of `ave` ops, and call it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import cache, cached_property, reduce
from itertools import groupby, product
from math import prod
from typing import cast

from xdsl.dialects import arith, builtin, func
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.atoms import may_fault
from hfusion_xdsl.algebra.elements import (
    I32,
    Element,
    compare,
    index_of,
    kind_of,
    known,
    position,
    resize,
)
from hfusion_xdsl.algebra.index import Axis, Index, as_index
from hfusion_xdsl.algebra.nodes import Node, walk
from hfusion_xdsl.dialects import hivm

from ...nests.emit import Emitter, finish
from ...nests.nest import Nest
from ...nests.views import memref_type
from ...support.cleanup import clean
from ...support.func import fresh_symbol
from .forwarding import Forwarding, emit_barrier, may_meet
from .graph import Access, Anchor, Barrier, Buffer, MaskedStore, Prefix, Second, VectorOp
from .program import Program


def _marks() -> dict[str, Attribute]:
    return {hivm.VECTOR_FUNCTION: builtin.UnitAttr(), "no_inline": builtin.UnitAttr()}


@dataclass(frozen=True)
class Piece:
    """A program for all or part of a nest, run if `condition` holds and no guard is negative."""

    program: Program
    nest: Nest
    guards: tuple[Index, ...]
    origin: Operation
    condition: Element | None = None

    @cached_property
    def trips(self) -> Index | None:
        """Of the loop that stands for its guards in a vector function, which has no branches."""
        tests = [compare("sge", position(margin), 0) for margin in self.guards]
        tests += [] if self.condition is None else [self.condition]
        return (
            index_of(resize(reduce(Element.__and__, tests), I32, signed=False)) if tests else None
        )

    @cached_property
    def outside(self) -> int:
        """How many loops stay in the caller, as they are beyond the depth that the unit has."""
        return max(self._depth - self.program.target.max_loop_depth, 0)

    @cached_property
    def may_join(self) -> bool:
        """Whether it can follow other programs in a function. Its scalars are then worked out
        before those run, and whatever its guards say."""
        scalars = [*self.guards, *_given(self.program)]
        return self._depth < self.program.target.max_loop_depth and not may_fault(*scalars)

    @property
    def _depth(self) -> int:
        stores = (node for node in self.program.effects if isinstance(node, MaskedStore))
        return len(self.program.order) + any(store.trips is not None for store in stores)


def outline(pieces: Sequence[Piece], caller: Emitter, kernel: func.FuncOp) -> None:
    """One function, and its call. The caller tests the guards that all the pieces have, and that
    one of them runs."""
    first = pieces[0]
    shared = [guard for guard in first.guards if all(guard in piece.guards for piece in pieces)]
    pieces = [replace(p, guards=tuple(g for g in p.guards if g not in shared)) for p in pieces]
    trips = [piece.trips for piece in pieces if piece.trips is not None]
    if len(trips) == len(pieces):
        shared.append(sum(trips, as_index(-1)))
    with caller.guard(shared), ExitStack() as stack:
        outside = first.program.order[: first.outside]
        for number in outside:
            stack.enter_context(caller.loop(first.program.loops[number], number))
        nodes = (node for piece in pieces for node in piece.program.instructions)
        buffers = list(dict.fromkeys(node.buffer for node in nodes if isinstance(node, Access)))
        given = (scalar for piece in pieces for scalar in _given(piece.program, piece.trips))
        stages = _stages(pieces)
        any_runs = (_any_runs(stage) for stage in stages if len(stage) > 1)
        given = (*given, *(scalar for trips in any_runs for scalar in _uniform([trips])))
        scalars = [*map(Axis, outside), *dict.fromkeys(given)]
        operands = [_whole(buffer, caller) for buffer in buffers]
        operands += [caller.value(s if isinstance(s, Element) else as_index(s)) for s in scalars]
        body = Block([end := func.ReturnOp()], arg_types=[value.type for value in operands])
        bound = list(zip(scalars, body.args[len(buffers) :]))
        _write(stages, end, dict(zip(buffers, body.args)), bound)
        module = kernel.parent_op()
        assert module is not None
        name = fresh_symbol(module, f"{kernel.sym_name.data}_vector")
        function = func.FuncOp(name, (body.arg_types, ()), Region(body))
        function.attributes |= _marks()
        function.attributes["hivm.func_core_type"] = hivm.FuncCoreTypeAttr(hivm.FuncCoreType.AIV)
        end.location = first.origin.location
        clean(Emitter(InsertPoint.before(kernel), first.origin).insert(function))
        caller.insert(func.CallOp(name, operands, [])).attributes |= _marks()


def _stages(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """The pieces in an order that keeps each dependence. Neighbours with guards each go to the
    first stage after those that they depend on, so that a stage can share one barrier."""
    stages: list[list[Piece]] = []
    meet = cache(may_meet)
    for is_guarded, run in groupby(pieces, lambda piece: piece.trips is not None):
        if not is_guarded:
            stages += ([piece] for piece in run)
            continue
        start, earlier = len(stages), list[tuple[int, set[SSAValue], set[SSAValue]]]()
        for piece in run:
            accesses = [node for node in piece.program.instructions if isinstance(node, Access)]
            touched = {node.buffer.root for node in accesses}
            written = {node.buffer.root for node in accesses if isinstance(node, MaskedStore)}
            after = (
                stage + 1
                for stage, uses, writes in earlier
                if any(meet(a, b) for a, b in (*product(writes, touched), *product(uses, written)))
            )
            if (at := max(after, default=start)) == len(stages):
                stages.append([])
            stages[at].append(piece)
            earlier.append((at, touched, written))
    return stages


def _any_runs(stage: Sequence[Piece]) -> Index:
    """1 or 0, for pieces that all have guards."""
    count = sum((piece.trips for piece in stage if piece.trips is not None), as_index(0))
    return index_of(resize(compare("sgt", position(count), 0), I32, signed=False))


def _write(
    stages: Sequence[Sequence[Piece]],
    end: Operation,
    buffers: dict[Buffer, SSAValue],
    scalars: Sequence[tuple[Node, SSAValue]],
) -> None:
    def at(point: Operation | None, origin: Operation) -> Emitter:
        assert point is not None
        emitter = Emitter(InsertPoint.before(point), origin)
        for scalar, argument in scalars:
            emitter.bind(scalar, argument)
        return emitter

    first = stages[0][0]
    if sum(map(len, stages)) == 1:
        return _Writer(first.program, at(end, first.origin), buffers, first.outside).write()
    forwarding = Forwarding(at(end, first.origin), buffers, first.program.target)

    def write(piece: Piece) -> None:
        emitter = forwarding.emitter = at(end, piece.origin)
        loaded, deferred, barrier = forwarding.before(
            piece.program, piece.nest, piece.trips is not None
        )
        if piece.trips is not None:
            with emitter.loop(piece.trips) as guard:
                emitter = at(guard.body.block.last_op, piece.origin)
        if barrier is not None:
            emit_barrier(barrier, emitter)
        writer = _Writer(piece.program, emitter, buffers)
        writer.results |= {load: [value] for load, value in loaded.items()}
        writer.results |= dict.fromkeys(piece.program.effects if deferred else (), ())
        writer.write()
        for store in deferred:
            forwarding.after(store, writer.results[store.inputs[1]][0])

    for stage in stages:
        forwarding.emitter = at(end, stage[0].origin)
        programs = [(piece.program, piece.nest) for piece in stage]
        with forwarding.sharing(programs, _any_runs(stage)) if len(stage) > 1 else nullcontext():
            for piece in stage:
                write(piece)
    forwarding.finish()


def _whole(buffer: Buffer, caller: Emitter) -> SSAValue:
    placed, old = cast(hivm.PointerCastOp, buffer.root.owner), memref_type(buffer.root)
    length = prod(old.get_shape()) * kind_of(old).bytes // buffer.kind.bytes
    type = builtin.MemRefType(buffer.kind.type, [length], memory_space=hivm.UB)
    return (
        buffer.root
        if type == old
        else caller.insert(hivm.PointerCastOp(placed.addrs[0], type)).result
    )


def _given(program: Program, trips: Index | None = None) -> list[Node]:
    return _uniform([*program.instructions, *program.loops, *([] if trips is None else [trips])])


def _uniform(roots: Sequence[Node]) -> list[Node]:
    """The largest scalars that no loop changes, which the caller works out."""
    found: dict[Node, None] = {}

    class Uniform:
        def __contains__(self, node: object) -> bool:
            if not isinstance(node, Node) or node.axes or isinstance(node, VectorOp | Index):
                return False
            if not isinstance(node, Element) or known(node) is None:
                found[node] = None
            return True

    walk(roots, Uniform())
    return list(found)


class _Writer:
    def __init__(
        self, program: Program, emitter: Emitter, buffers: dict[Buffer, SSAValue], outside: int = 0
    ):
        self.program, self.emitter, self.buffers, self.outside = program, emitter, buffers, outside
        self.results: dict[VectorOp, Sequence[SSAValue]] = {}

    def write(self) -> None:
        program, emitter = self.program, self.emitter
        loops = program.order[self.outside :]
        with ExitStack() as stack:
            for number in (k for k in loops if k not in program.reducing):
                stack.enter_context(emitter.loop(program.loops[number], number))
            if sums := program.accumulators:
                self._emit([node for a in sums for node in walk([a.initial])])
                initial = [self.results[a.initial][0] for a in sums]
                totals = self._reduce([k for k in loops if k in program.reducing], initial)
                self.results |= {a.total: [value] for a, value in zip(sums, totals)}
            self._emit(program.instructions)

    def _reduce(self, loops: Sequence[int], carried: Sequence[SSAValue]) -> Sequence[SSAValue]:
        sums = self.program.accumulators
        if not loops:
            self.results |= {a.running: [value] for a, value in zip(sums, carried)}
            self._emit(self.program.body)
            return [self.results[a.next][0] for a in sums]
        with self.emitter.loop(self.program.loops[loops[0]], loops[0], carried=carried) as loop:
            finish(loop.body.block, self._reduce(loops[1:], loop.body.block.args[1:]))
        return loop.results

    def _emit(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if not isinstance(node, VectorOp) or isinstance(node, Anchor) or node in self.results:
                continue
            if isinstance(node, Second):
                self.results[node] = self.results[node.inputs[0]][1:]
                continue
            depth = max(self.program.depth(node) - self.outside, 0)
            op = node.build(self._operands(node, depth), self.program.target)
            if isinstance(node, MaskedStore) and node.trips is not None:
                with self.emitter.loop(node.trips):
                    self.emitter.insert(op)
            else:
                self.emitter.insert(op, -1 if node in self.program.effects else depth)
            self.results[node] = op.results

    def _operands(self, node: VectorOp, depth: int) -> list[SSAValue]:
        emitter = self.emitter
        # A barrier's other operands only fix its place.
        operands = node.operands[:1] if isinstance(node, Barrier) else node.operands
        values = [
            self.results[o][0]
            if isinstance(o, VectorOp)
            else emitter.value(cast(Element | Index, o))
            for o in operands
            if not isinstance(o, Anchor)
        ]
        if isinstance(node, Prefix) and isinstance(values[0].owner, Block):
            # The vendor's back end wants an op, not an argument, to give the count.
            lanes = emitter.value(as_index(node.lanes))
            return [emitter.insert(arith.MinSIOp(values[0], lanes), depth).result]
        return [self.buffers[node.buffer], *values] if isinstance(node, Access) else values
