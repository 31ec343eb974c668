"""The pass that turns loops over UB into vector functions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeGuard

from xdsl.context import Context
from xdsl.dialects import arith, builtin, func, memref, scf
from xdsl.ir import Operation
from xdsl.passes import ModulePass
from xdsl.rewriter import InsertPoint, Rewriter

from hfusion_xdsl.algebra.elements import may_trap
from hfusion_xdsl.algebra.from_ir import arithmetic, is_arithmetic, offset, scalar
from hfusion_xdsl.algebra.index import Index
from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.diagnostics import remark
from hfusion_xdsl.dialects import hivm
from hfusion_xdsl.target.description import Target
from hfusion_xdsl.target.record import target_of

from ...legal.scalars import is_scalar_math, without_math
from ...nests.bounds import Domain
from ...nests.emit import Emitter
from ...nests.nest import NeedsScalarUnit, Nest
from ...nests.normalize import flat
from ...nests.parallel import Loop, check_repeats, parallel_pieces
from ...nests.raising import raise_nest
from ...nests.views import root_of
from ...support.cleanup import clean, is_basic
from ...support.func import kernels, lowering
from ...support.slots import loops_around
from ..tuning import Tuning
from .calls import Member, calls, may_follow
from .graph import Prefix, VectorOp, single_element, touches_memory
from .outline import Piece, outline
from .plans import Plan, plans
from .program import Program


@dataclass(frozen=True)
class VectorizeLoops(ModulePass):
    """Turn each run of parallel nests over placed UB buffers into a call of a vector function."""

    name = "a5-vectorize"
    tuning: ClassVar[Tuning] = Tuning()

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        for kernel in kernels(op):
            vectorizer = _Vectorizer(kernel, target_of(kernel), self.tuning)
            vectorizer.visit(kernel)
            if vectorizer.has_calls:
                _set_controls(kernel)
            _expand_math(kernel)
            clean(kernel)


class _Vectorizer:
    def __init__(self, kernel: func.FuncOp, target: Target, tuning: Tuning):
        self.kernel, self.target, self.tuning, self.has_calls = kernel, target, tuning, False
        self._planned: dict[Operation, list[Piece] | None] = {}

    def visit(self, outer: Operation) -> None:
        """Nests with only scalar arithmetic and transfers between them may become one function."""
        for block in (block for region in outer.regions for block in region.blocks):
            run: list[Member] = []
            loads: list[hivm.LoadOp] = []
            for op in list(block.ops):
                if is_basic(op):
                    continue
                if run and isinstance(op, hivm.LoadOp):
                    loads.append(op)
                    continue
                if run and not loads and isinstance(op, hivm.StoreOp):
                    run[-1].stores.append(op)
                    continue
                pieces = self._joinable(op)
                new, loads = None if pieces is None else Member(op, pieces, loads), []
                if new is None or not may_follow(run, new):
                    self._finish(run)
                    run = []
                if new is None:
                    self._alone(op)
                else:
                    run.append(new)
            self._finish(run)

    def _finish(self, run: Sequence[Member]) -> None:
        is_repeated = bool(run) and any(loops_around(run[0].op))
        for members in calls(run, self.target, is_repeated) if len(run) > 1 else [run]:
            stores = [store for member in members for store in member.stores]
            self._join({member.op: member.pieces for member in members}, stores)

    def _joinable(self, op: Operation) -> list[Piece] | None:
        """The pieces of a nest, or of a branch around nests, if all may share a function."""
        if not isinstance(op, scf.IfOp):
            pieces = self._plan(op)
            return pieces if pieces is not None and all(p.may_join for p in pieces) else None
        if op.results or any(len(block.ops) > 1 for block in op.false_region.blocks):
            return None
        found: list[Piece] = []
        for inner in list(op.true_region.block.ops)[:-1]:
            if _may_speculate(inner):
                continue
            if (pieces := self._joinable(inner)) is None:
                return None
            found += pieces
        test = scalar(op.cond)
        return [
            replace(p, condition=test if p.condition is None else test & p.condition) for p in found
        ]

    def _join(self, run: dict[Operation, list[Piece]], stores: Sequence[Operation]) -> None:
        pieces = [piece for found in run.values() for piece in found]
        if len(pieces) < 2:
            for op in run:
                self._alone(op)
            return
        for op in run:
            for inner in list(_speculated(op)):
                inner.detach()
                Rewriter.insert_op(inner, InsertPoint.before(op))
        self._call(pieces, last := list(run)[-1])
        for store in [store for store in stores if store.is_before_in_block(last)]:
            store.detach()
            Rewriter.insert_op(store, InsertPoint.before(last))
        for op in run:
            Rewriter.erase_op(op)

    def _alone(self, op: Operation) -> None:
        if (pieces := self._plan(op)) is None:
            return self.visit(op)
        if is_triton_kernel(self.kernel) and _is_better_scalar(op):
            return _unwrap(op)
        for piece in pieces:
            self._call([piece], op)
        Rewriter.erase_op(op)

    def _call(self, pieces: Sequence[Piece], before: Operation) -> None:
        outline(pieces, Emitter(InsertPoint.before(before), pieces[0].origin), self.kernel)
        self.has_calls = True

    def _plan(self, op: Operation) -> list[Piece] | None:
        if op not in self._planned:
            self._planned[op] = self._pieces(op) if isinstance(op, Loop) else None
        return self._planned[op]

    def _pieces(self, op: Loop) -> list[Piece] | None:
        try:
            with lowering(op):
                pieces = [flat(piece) for piece in parallel_pieces(raise_nest(op))]
            check_repeats(pieces, self.target.max_trip_count)
        except NeedsScalarUnit:
            return None  # A loop over tiles, or one that `a5-tile` has remarked on.
        roots = {root for piece in pieces for root in piece.read_roots | piece.written_roots}
        if not all(isinstance(root.owner, hivm.PointerCastOp) for root in roots):
            return None
        is_repeated = any(loops_around(op))
        try:
            planned = [
                (piece, plan)
                for piece in pieces
                for plan in plans(replace(piece, guards=()), self.target, self.tuning, is_repeated)
            ]
        except NeedsScalarUnit as reason:
            remark(f"this loop runs on the scalar unit: {reason}", op)
            self._planned |= dict.fromkeys(op.walk())
            return None
        if why := next((plan.why_one_lane for _, plan in planned if plan.why_one_lane), None):
            remark(f"this loop uses one lane of each register: {why}", op)
        return [Piece(plan.program, piece, _guards(piece, plan), op) for piece, plan in planned]


def _is_better_scalar(op: Operation) -> TypeGuard[scf.ForOp]:
    """Whether a nest only stores one scalar, which takes the scalar unit less time than a call.
    In a loop, that unit must not be made to wait for another pipe, which would hold up DMA."""
    if not isinstance(op, scf.ForOp) or [offset(x).constant for x in op.operands] != [0, 1, 1]:
        return False
    store, *rest = (inner for inner in op.body.ops if not isinstance(inner, arith.ConstantOp))
    if not isinstance(store, memref.StoreOp) or len(rest) > 1:
        return False
    others = (use.operation for use in root_of(store.memref).uses if use.operation is not store)
    is_private = all(isinstance(x, memref.LoadOp) and x.parent is op.parent for x in others)
    return is_private or not any(loops_around(op))


def _unwrap(loop: scf.ForOp) -> None:
    """Replace a loop of one trip by its body."""
    body = loop.body.block
    assert body.last_op is not None
    Rewriter.erase_op(body.last_op)
    Rewriter.inline_block(body, InsertPoint.before(loop), [loop.lb])
    Rewriter.erase_op(loop)


def _guards(nest: Nest, plan: Plan) -> tuple[Index, ...]:
    boxes = [nest] if plan.part is None else [nest, plan.part]
    margins = (margin for box in boxes for margin in _not_empty(box, plan.program))
    return tuple(dict.fromkeys((*nest.guards, *margins)))


def _may_speculate(op: Operation) -> bool:
    """Whether an op may leave its branch."""
    if not is_arithmetic(op):
        return isinstance(op, arith.ConstantOp | hivm.PointerCastOp | memref.ReinterpretCastOp)
    return not may_trap(arithmetic(op, [*map(scalar, op.operands)]))


def _speculated(op: Operation) -> Iterator[Operation]:
    for inner in op.true_region.block.ops if isinstance(op, scf.IfOp) else ():
        yield from [inner] if _may_speculate(inner) else _speculated(inner)


def _not_empty(nest: Nest, program: Program) -> list[Index]:
    """Margins that keep a program from running on an empty box, where its hoisted code would fault.
    One loop needs none, if all that is outside it touches only elements that are there."""
    if len(program.loops) == len(nest.extents) == 1:
        outside = (node for node in program.instructions if not node.axes)
        if all(map(_is_harmless, outside)):
            return []
    return [extent - 1 for extent in nest.extents if not Domain().holds(extent - 1)]


def _is_harmless(node: VectorOp) -> bool:
    """Whether it may run though its nest is empty. A fold then stores the total that it loaded."""
    return single_element(node) is not None or not (
        touches_memory(node) or isinstance(node, Prefix)
    )


def _expand_math(kernel: func.FuncOp) -> None:
    """Write the `math` ops that are left to the scalar unit as `arith` ops."""
    for op in list(filter(is_scalar_math, kernel.walk())):
        value = without_math(arithmetic(op, [*map(scalar, op.operands)]))
        Rewriter.replace_op(op, (), [Emitter(InsertPoint.before(op), op).value(value)])


def _set_controls(kernel: func.FuncOp) -> None:
    """Let each cast's own `sat` decide whether it saturates, until the kernel ends."""
    block = kernel.body.block
    start = Emitter(InsertPoint.at_start(block), kernel)
    start.insert(hivm.SetCtrlOp(Target.saturation_control_bit, False))
    start.insert(hivm.SetCtrlOp(Target.no_saturation_control_bit, True))
    if block.last_op is not None:
        end = Emitter(InsertPoint.before(block.last_op), kernel)
        end.insert(hivm.SetCtrlOp(Target.saturation_control_bit, True))
