"""Tensors that loops and branches carry. Each lives in a buffer, which each yield overwrites."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.dialects import scf
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import Rewriter

from hfusion_xdsl.algebra.elements import Undefined, UnsupportedError, kind_of, shape
from hfusion_xdsl.algebra.index import ONE, axes
from hfusion_xdsl.rules.registry import Definition

from ..nests.nest import Nest, Store
from ..nests.views import is_tensor, source_of
from .formulas import in_memory
from .fusion import Tensors

Carrier = scf.ForOp | scf.IfOp | scf.WhileOp
Yield = scf.YieldOp | scf.ConditionOp


def carries(op: Operation, tensors: Tensors) -> bool:
    """Whether an op is a loop, a branch or the end of one, and passes on something that is held."""
    if isinstance(op, Yield):
        return any(map(tensors.holds, _names(op)))
    return isinstance(op, Carrier) and any(map(tensors.holds, (*op.operands, *op.results)))


def enter(op: Carrier, tensors: Tensors) -> None:
    if isinstance(op, scf.ForOp):
        for start, *names in zip(op.iter_args, op.results, op.body.block.args[1:]):
            _hold(tensors, names, start)
    elif isinstance(op, scf.WhileOp):
        for start, name in zip(op.operands, op.before_region.block.args):
            _hold(tensors, [name], start)
        condition = op.before_region.block.last_op
        assert condition is not None
        passed = condition.operands[1:]
        for value, *names in zip(passed, op.results, op.after_region.block.args):
            if value in op.before_region.block.args and value in tensors.carried:
                tensors.carried[names[0]] = tensors.carried[value]  # It needs no copy.
                for name in names:
                    tensors.define(name, tensors[value])
            else:
                _hold(tensors, names)
    else:
        for result in op.results:
            _hold(tensors, [result])


def _hold(tensors: Tensors, names: Sequence[SSAValue], start: SSAValue | None = None) -> None:
    """Give one buffer to the values that name one carried tensor."""
    if not tensors.holds(names[0]):
        return
    if start is not None:
        first = tensors[start]
    elif any(length.constant is None for length in shape(names[0])):
        raise UnsupportedError("the tensors that it yields must have static shapes")
    else:
        first = Definition(shape(names[0]), Undefined(kind_of(names[0].type)))
    view = tensors.carried[names[0]] = tensors.allocate(first)
    tensors.write(first, view)
    for name in names:
        tensors.define(name, Definition(first.shape, in_memory(view).element))


def _names(op: Yield) -> Sequence[SSAValue]:
    """The results or block arguments that receive the values which it passes on."""
    parent = op.parent_op()
    assert parent is not None
    repeats = isinstance(parent, scf.WhileOp) and isinstance(op, scf.YieldOp)
    return parent.regions[0].block.args if repeats else parent.results


def leave(op: Yield, tensors: Tensors) -> None:
    names, parent = _names(op), op.parent_op()
    first = len(op.operands) - len(names)
    pairs = list(zip(names, op.operands[first:]))
    held = [(name, value) for name, value in pairs if tensors.holds(name)]
    changed = [(name, v) for name, v in held if tensors[v] != in_memory(tensors.carried[name])]
    if any(tensors[value].shape != tensors[name].shape for name, value in changed):
        raise UnsupportedError("a carried tensor must be known to keep its shape")
    if nest := _in_one_nest(changed, tensors):
        tensors.queue.add_disjoint(tensors.cut(nest), parent or op)
    else:
        for number, (name, value) in enumerate(changed):
            view = tensors.carried[name]
            # The values after this one must not see its write.
            tensors.store_each(v for _, v in changed[number + 1 :] if tensors.reads(v, view.root))
            tensors.write(tensors[value], view, parent)
    op.operands = [*op.operands[:first], *(v for name, v in pairs if not tensors.holds(name))]


def _in_one_nest(changed: Sequence[tuple[SSAValue, SSAValue]], tensors: Tensors) -> Nest | None:
    """A nest that writes all the values at once, where one by one they would need a copy, as in
    `a, b = b, a % b`. Each iteration must read, of their buffers, only what it writes."""
    views, values = [tensors.carried[name] for name, _ in changed], [v for _, v in changed]
    if not any(
        tensors.reads(v, view.root) for k, view in enumerate(views) for v in values[k + 1 :]
    ):
        return None
    box, *others = {tensors[value].shape for value in values}
    if not tensors.fuses or others or all(length is ONE for length in box):
        return None
    places = [view.read(axes(len(box))) for view in views]
    nest = Nest(box, tuple(Store(place, tensors[v].element) for place, v in zip(places, values)))
    tuning, roots = tensors.tuning, nest.written_roots
    if len(places) > tuning.max_joined_stores or len(nest.nodes) > tuning.max_joined_nodes:
        return None
    is_elementwise = all(read in places for read in nest.reads if source_of(read).root in roots)
    return nest if is_elementwise and len(roots) == len(places) else None


def drop_carried(op: Operation, tensors: Tensors) -> None:
    """Rebuild a loop or a branch without what is held, once nothing uses that."""
    kept = [result for result in op.results if not tensors.holds(result)]
    operands = [value for value in op.operands if not is_tensor(value)]
    if isinstance(op, scf.ForOp):  # A scalar that is held may start from one that is not.
        starts = (start for start, result in zip(op.iter_args, op.results) if result in kept)
        operands = [op.lb, op.ub, op.step, *starts]
    regions = [op.detach_region(region) for region in op.regions]
    for block in (block for region in regions for block in region.blocks):
        for argument in filter(tensors.holds, block.args):
            block.erase_arg(argument, safe_erase=False)
    new = type(op).create(
        operands=operands,
        result_types=[result.type for result in kept],
        attributes=op.attributes,
        regions=regions,
    )
    new.location, results = op.location, iter(new.results)
    Rewriter.replace_op(op, new, [next(results) if r in kept else None for r in op.results], False)
