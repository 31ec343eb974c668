"""Stand-alone patterns that lower one op to loops of its own, and the pass that applies them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, cast

from xdsl.context import Context
from xdsl.dialects import builtin, func, memref, tensor
from xdsl.ir import Block, Operation, SSAValue
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.traits import SymbolTable

from hfusion_xdsl.algebra.elements import UnsupportedError, shape
from hfusion_xdsl.diagnostics import CompileError, remark
from hfusion_xdsl.dialects import hfusion, triton, upstream
from hfusion_xdsl.levels import is_tensor_op
from hfusion_xdsl.rules.movement import GATHER_BY_SELECT
from hfusion_xdsl.rules.registry import Definition, classes_with_rules, destinations, has_rule
from hfusion_xdsl.text.writer import vendor_name

from ..nests.views import is_tensor, view_of
from ..support.func import lowering
from .formulas import as_view, in_memory
from .fusion import Tensors
from .handlers import apply_rule, handler_for
from .tuning import Tuning


class LowerByRule(RewritePattern):
    """Replace an op by the loops that its element rule describes.

    The loops load from a `to_memref` of each tensor operand, and store to a new buffer, whose
    `to_tensor` replaces the result. An op on memrefs stores to its `outs`.

    `LowerByRule(FlipOp, ...)` takes ops of those classes, and one that it cannot lower is an error.
    `LowerByRule()` takes each op that has a rule, and leaves one that it cannot with a remark.
    """

    def __init__(self, *op_classes: type[Operation]):
        for op_class in op_classes:
            if not _has_loops(op_class):
                raise CompileError(f"'{op_class.__name__}' has no element rule that gives loops")
        self.op_classes = op_classes

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        is_wanted = isinstance(op, self.op_classes or Operation)
        if not (is_wanted and _has_loops(type(op)) and destinations(op)):
            return
        previous = op.prev_op
        try:
            results = self._lower(op)
            if _changes_a_cast(op, _back_from(op, previous)):
                raise UnsupportedError("in a Triton kernel, a cast would overflow in another way")
        except UnsupportedError as reason:
            for new in list(_back_from(op, previous)):
                new.detach()
                new.erase()
            if self.op_classes:
                with lowering(op):
                    raise
            return remark(f"'{vendor_name(op)}' stays as it is: {reason}", op)
        for new in _back_from(op, previous):
            rewriter.handle_operation_insertion(new)
        rewriter.replace(op, (), results)

    def describe(self, op: Operation, tensors: Tensors) -> None:
        handler = handler_for(op)
        assert handler is not None
        handler(op, tensors)

    def _lower(self, op: Operation) -> list[SSAValue]:
        tensors = _Operands(op, Tuning())
        self.describe(op, tensors)
        buffers: list[SSAValue] = []
        for result in op.results:
            buffers.append(_buffer_of(result, tensors, buffers))
        tensors.queue.flush(op)
        insert = tensors.emitter().insert
        return [
            insert(upstream.ToTensorOp(b, restrict=True, writable=True)).tensor for b in buffers
        ]


class LowerGatherBySelect(LowerByRule):
    """Replace `hfusion.gather` by a search: copy `init`, then loop over the source's axis too, and
    select the element whose position is the index. No address depends on data."""

    def __init__(self):
        super().__init__(hfusion.GatherOp)

    def describe(self, op: Operation, tensors: Tensors) -> None:
        apply_rule(op, tensors, GATHER_BY_SELECT)


class _Operands(Tensors):
    """The tensors of one op. Each operand becomes a memref when the rule first asks for it."""

    def __getitem__(self, value: SSAValue) -> Definition:
        if is_tensor(value) and value not in self:
            shape(value)  # It must have a rank.
            buffer = upstream.ToMemrefOp(value)
            buffer.read_only, buffer.memref.name_hint = builtin.UnitAttr(), value.name_hint
            self.define(value, in_memory(view_of(self.emitter().insert(buffer).memref)))
        return super().__getitem__(value)

    def may_alias(self, a: SSAValue, b: SSAValue) -> bool:
        """Here a global may have several names, and a caller may pass one buffer twice."""
        makers = a.owner, b.owner
        if isinstance(a.owner, memref.GetGlobalOp) and isinstance(b.owner, memref.GetGlobalOp):
            return a.owner.name_ == b.owner.name_
        is_given = all(isinstance(maker, Block | memref.GetGlobalOp) for maker in makers)
        return a is b or (is_given and _is_in_callee(self.scope))


def _is_in_callee(op: Operation) -> bool:
    calls = (each for each in op.get_toplevel_object().walk() if isinstance(each, func.CallOp))
    callees = (SymbolTable.lookup_symbol(call, call.callee) for call in calls)
    return any(callee and callee.is_ancestor(op) for callee in callees)


def _has_loops(op_class: type[Operation]) -> bool:
    return has_rule(op_class) and not issubclass(op_class, tensor.EmptyOp)


def _changes_a_cast(op: Operation, loops: Iterable[Operation]) -> bool:
    """While a Triton kernel is at the tensor level, its casts follow Triton's rules for overflow,
    of which an element rule knows nothing."""
    if triton.sets_overflow(op) or any(triton.wraps(new) for top in loops for new in top.walk()):
        return True
    may_leave_level = not op.results and is_tensor_op(op) and triton.in_triton_kernel(op)
    return may_leave_level and any(map(triton.wraps, op.get_toplevel_object().walk()))


def _back_from(op: Operation, stop: Operation | None) -> Iterator[Operation]:
    while (earlier := op.prev_op) is not stop and earlier is not None:
        yield (op := earlier)


def _buffer_of(result: SSAValue, tensors: Tensors, taken: list[SSAValue]) -> SSAValue:
    """A new buffer that holds a result. A fold or a reduction may have made one already."""
    definition = tensors[result]
    declared = cast(builtin.ShapedType, result.type).get_shape()
    type = builtin.MemRefType(definition.element.kind.type, declared)
    view = as_view(definition)
    if view and tensors.owns(view.root) and view.root.type == type and view.root not in taken:
        return view.root
    return tensors.copy_to_memref(definition, type)


@dataclass(frozen=True)
class LowerOps(ModulePass):
    """Replace ops by loop nests of their own, from their element rules. The other ops stay."""

    name = "hfusion-lower-ops"

    ops: tuple[str, ...] = ()
    """Such as `flip` or `"hfusion.flip"`. By default, each op that has a rule."""
    gather: Literal["load", "select"] = "load"
    """Whether a gather loads at its index, or searches the source for it."""

    def apply(self, ctx: Context, op: builtin.ModuleOp) -> None:
        classes = [op_class for name in self.ops for op_class in _named(name, ctx)]
        patterns = [LowerByRule(*classes)]
        if self.gather == "select":
            if classes and hfusion.GatherOp not in classes:
                raise CompileError(f"{self.name}: gather=select needs `gather` among the ops")
            patterns.insert(0, LowerGatherBySelect())
        for pattern in patterns:
            # Users go first, since a rule may look at the op that makes an operand.
            walker = PatternRewriteWalker(pattern, walk_reverse=True, apply_recursively=False)
            walker.rewrite_module(op)


def _named(name: str, ctx: Context) -> list[type[Operation]]:
    """The ops with a rule that have this name, with or without their dialect's."""
    ctx.get_optional_op(name)  # This loads a plug-in's dialect, which registers its rules.
    known: dict[str, list[type[Operation]]] = {}
    for op_class in filter(_has_loops, classes_with_rules()):
        for full in {op_class.name, upstream.VENDOR_NAMES.get(op_class, op_class.name)}:
            for spelling in (full, full.partition(".")[2]):
                known.setdefault(spelling, []).append(op_class)
    if name not in known:
        guesses = "".join(f"; did you mean '{g}'?" for g in get_close_matches(name, known, 1))
        raise CompileError(f"{LowerOps.name}: no op named '{name}' has an element rule{guesses}")
    return known[name]
