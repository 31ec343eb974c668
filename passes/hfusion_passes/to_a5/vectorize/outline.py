"""Write a vector program as a function of `ave` ops, and call it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from math import prod
from typing import cast

from xdsl.dialects import arith, builtin, func
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.elements import Element, kind_of, known
from hfusion_xdsl.algebra.index import Axis, Index, as_index
from hfusion_xdsl.algebra.nodes import Node, walk
from hfusion_xdsl.dialects import hivm

from ...nests.emit import Emitter, finish
from ...nests.views import memref_type
from ...support.cleanup import clean
from ...support.func import fresh_symbol
from .graph import Access, Anchor, Barrier, Buffer, MaskedStore, Prefix, Second, VectorOp
from .program import Program


def _marks() -> dict[str, Attribute]:
    return {hivm.VECTOR_FUNCTION: builtin.UnitAttr(), "no_inline": builtin.UnitAttr()}


def outline(program: Program, caller: Emitter, kernel: func.FuncOp, origin: Operation) -> None:
    """Loops beyond the depth that the vector unit has stay in the caller."""
    guarded = any(isinstance(i, MaskedStore) and i.trips is not None for i in program.instructions)
    outside = max(len(program.order) + guarded - program.target.max_loop_depth, 0)
    with ExitStack() as stack:
        for number in program.order[:outside]:
            stack.enter_context(caller.loop(program.loops[number], number))
        buffers = list(
            dict.fromkeys(i.buffer for i in program.instructions if isinstance(i, Access))
        )
        scalars = [*map(Axis, program.order[:outside]), *_given(program)]
        operands = [_whole(buffer, caller) for buffer in buffers]
        operands += [caller.value(s if isinstance(s, Element) else as_index(s)) for s in scalars]
        body = Block([end := func.ReturnOp()], arg_types=[value.type for value in operands])
        writer = _Writer(program, Emitter(InsertPoint.before(end), origin), outside)
        writer.buffers = dict(zip(buffers, body.args))
        for scalar, argument in zip(scalars, body.args[len(buffers) :]):
            writer.emitter.bind(scalar, argument)
        writer.write()
        module = kernel.parent_op()
        assert module is not None
        name = fresh_symbol(module, f"{kernel.sym_name.data}_vector")
        function = func.FuncOp(name, (body.arg_types, ()), Region(body))
        function.attributes |= _marks()
        function.attributes["hivm.func_core_type"] = hivm.FuncCoreTypeAttr(hivm.FuncCoreType.AIV)
        end.location = origin.location
        clean(Emitter(InsertPoint.before(kernel), origin).insert(function))
        caller.insert(func.CallOp(name, operands, [])).attributes |= _marks()


def _whole(buffer: Buffer, caller: Emitter) -> SSAValue:
    placed, old = cast(hivm.PointerCastOp, buffer.root.owner), memref_type(buffer.root)
    length = prod(old.get_shape()) * kind_of(old).bytes // buffer.kind.bytes
    type = builtin.MemRefType(buffer.kind.type, [length], memory_space=hivm.UB)
    return (
        buffer.root
        if type == old
        else caller.insert(hivm.PointerCastOp(placed.addrs[0], type)).result
    )


def _given(program: Program) -> list[Node]:
    """The largest scalars that no loop changes, which the caller works out."""
    found: dict[Node, None] = {}

    class Uniform:
        def __contains__(self, node: object) -> bool:
            if not isinstance(node, Node) or node.axes or isinstance(node, VectorOp | Index):
                return False
            if not isinstance(node, Element) or known(node) is None:
                found[node] = None
            return True

    walk([*program.instructions, *program.loops], Uniform())
    return list(found)


class _Writer:
    def __init__(self, program: Program, emitter: Emitter, outside: int):
        self.program, self.emitter, self.outside = program, emitter, outside
        self.buffers: dict[Buffer, SSAValue] = {}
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
