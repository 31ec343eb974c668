"""Write a vector program as a function of `ave` ops, and call it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import ExitStack
from math import prod
from typing import Any, cast

from xdsl.dialects import arith, builtin, func, vector
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import target
from hfusion_xdsl.dialects import ave, hivm
from hfusion_xdsl.rules.elements import I1, Element, constant, kind_of, known
from hfusion_xdsl.rules.index import Axis, Index, as_index
from hfusion_xdsl.rules.nodes import Node, walk

from ..functions import fresh_symbol
from ..nests.cleanup import clean
from ..nests.emit import Emitter, finish
from ..nests.views import memref_type
from .code import Buffer, Instruction, Program

_OPS: dict[str, Any] = {op.name.removeprefix("ave.hir."): op for op in ave.Ave.operations}
_ACCESSES = ("vload", "vgather", "masked_store")


def _marks() -> dict[str, Attribute]:
    return {hivm.VECTOR_FUNCTION: builtin.UnitAttr(), "no_inline": builtin.UnitAttr()}


def outline(program: Program, caller: Emitter, kernel: func.FuncOp, origin: Operation) -> None:
    """Loops beyond the depth that the vector unit has stay in the caller."""
    guarded = any(i.trips is not None for i in program.instructions)
    outside = max(len(program.order) + guarded - target.MAX_LOOP_DEPTH, 0)
    with ExitStack() as stack:
        for number in program.order[:outside]:
            stack.enter_context(caller.loop(program.loops[number], number))
        accesses = (i for i in program.instructions if i.name in _ACCESSES)
        buffers = list(dict.fromkeys(cast(Buffer, i.options[0]) for i in accesses))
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
            if not isinstance(node, Node) or node.axes or isinstance(node, Instruction | Index):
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
        self.results: dict[Instruction, Sequence[SSAValue]] = {}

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
            if not isinstance(node, Instruction) or node in self.results:
                continue
            if node.name == "second":
                self.results[node] = self.results[node.inputs[0]][1:]
                continue
            depth = max(self.program.depth(node) - self.outside, 0)
            if node.trips is not None:
                op = self._build(node, depth)
                with self.emitter.loop(node.trips):
                    self.emitter.insert(op)
            else:
                op = self.emitter.insert(
                    self._build(node, depth), -1 if node in self.program.effects else depth
                )
            self.results[node] = op.results

    def _build(self, node: Instruction, depth: int) -> Operation:
        name, options, emitter = node.name, cast(Sequence[Any], node.options), self.emitter
        if name == "membar":
            return ave.MembarOp(emitter.value(cast(Element, node.operands[0])))
        operands = [
            self.results[o][0]
            if isinstance(o, Instruction)
            else emitter.value(cast(Element | Index, o))
            for o in node.operands
        ]
        if name in _ACCESSES:
            base, index, rest = self.buffers[options[0]], operands[:1], operands[1:3]
            if name == "vload":
                return ave.VLoadOp(base, index, ave.LoadDist(options[1]), unaligned=options[2])
            if name == "vgather":
                return ave.VGatherOp(base, index, rest[0], rest[1])
            return ave.MaskedStoreOp(
                base, index, rest[0], rest[1], ave.StoreDist(options[1]), unaligned=options[2]
            )
        match name:
            case "bitcast":
                return vector.BitcastOp(operands[0], ave.register_type(node.kind.type))
            case "pge":
                return ave.PgeOp(options[0], ave.PgePattern(options[1]))
            case "plt":
                if isinstance(operands[0].owner, Block):  # The vendor wants an op to give a count.
                    lanes = emitter.value(as_index(options[0]))
                    operands[0] = emitter.insert(arith.MinSIOp(operands[0], lanes), depth).result
                return ave.PltOp(options[0], operands[0])
            case "vcmp":
                return ave.VCmpOp(ave.CmpType(options[0]), *operands)
            case "reduction":
                return ave.ReductionOp(ave.CombiningKind(options[0]), *operands)
            case "vshl" | "vshr" | "vshls" | "vshrs":
                return _OPS[name](*operands, emitter.value(constant(options[0], I1)))
            case _ if options:
                mode, saturate = hivm.RoundMode(options[0]), name == "vfptosi"
                return _OPS[name](
                    *operands, node.kind.type, rnd=mode, sat=saturate, part=options[1]
                )
            case _:
                return _OPS[name](*operands)
