"""What each op that makes or uses a tensor does to the tensors of its function.

A handler runs once, in program order. It defines the op's results or queues the op's writes, and
leaves the op for the caller to erase.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from xdsl.dialects import arith, builtin, memref, tensor
from xdsl.ir import Operation, SSAValue
from xdsl.rewriter import InsertPoint

from hfusion_xdsl.algebra.elements import (
    I8,
    Element,
    Read,
    UnsupportedError,
    bitcast,
    constant,
    from_bytes,
    integer,
    kind_of,
    read,
    shape,
)
from hfusion_xdsl.algebra.folds import Scan, is_reduction
from hfusion_xdsl.algebra.from_ir import arithmetic, offset
from hfusion_xdsl.algebra.index import ONE, ZERO, axes
from hfusion_xdsl.algebra.linear import Linear
from hfusion_xdsl.algebra.nodes import Rewrite
from hfusion_xdsl.dialects import annotation, hfusion, upstream
from hfusion_xdsl.dialects.atomics import ALWAYS_ATOMIC, MAY_BE_ATOMIC, is_atomic
from hfusion_xdsl.dialects.upstream.linalg import Product
from hfusion_xdsl.rules.movement import insert_slice, window
from hfusion_xdsl.rules.registry import Definition, Rule, destinations, has_rule, rule_for

from ..nests.emit import Emitter
from ..nests.masks import masked
from ..nests.nest import Nest, Store, reads_in
from ..nests.refine import refine
from ..nests.simplify import simplify
from ..nests.views import View, dense_strides, is_memref, is_tensor, memref_type, view_of
from ..support.func import fresh_symbol
from . import access, carry
from .atomics import atomic
from .cases import sides_of
from .eager import is_read_slowly
from .folds import store_folds
from .formulas import as_view, in_memory
from .fusion import Tensors, as_type
from .lanes import Lanes
from .products import add_in_place, store_factors
from .reductions import reduce
from .scans import scan
from .sizes import with_loaded_sizes
from .sorts import sort

Handler = Callable[[Any, Tensors], None]

_MAX_SLICE_PIECES = 80
"""As `refine` counts them. Two strides of 2 stay within it, and there the pieces run twice as fast
as a copy. With more pieces, a copy is much quicker to compile, and often to run."""
_MAX_LISTED = 100
"""xDSL prints a longer constant as one blob of bytes."""


def has_tensors(op: Operation) -> bool:
    return any(map(is_tensor, (*op.operands, *op.results)))


def handler_in(op: Operation, tensors: Tensors) -> Handler | None:
    """As `handler_for`, with what depends on the ops around it."""
    if carry.carries(op, tensors):
        return carry.leave if isinstance(op, carry.Yield) else carry.enter
    if not tensors.scalars.isdisjoint(op.results):
        return _held_scalar
    is_select = isinstance(op, arith.SelectOp) and op.result not in tensors.addressing
    if is_select and is_tensor(op.operands[0]) and op.operands[0] in tensors.addressing:
        return _select_by_mask
    return handler_for(op)


def handler_for(op: Operation) -> Handler | None:
    if isinstance(op, (*ALWAYS_ATOMIC, *MAY_BE_ATOMIC)) and is_atomic(op):
        return atomic
    if is_reduction(op):
        return reduce
    if isinstance(op, Scan):
        return scan
    if isinstance(op, hfusion.SortOp):
        return sort
    if isinstance(op, Product):
        return _product
    if isinstance(op, hfusion.IndirectLoadOp):
        return access.load
    if isinstance(op, hfusion.IndirectStoreOp):
        return access.store
    if has_tensors(op) and type(op) in _HANDLERS:
        return _HANDLERS[type(op)]
    return apply_rule if has_rule(op) and destinations(op) else None


def apply_rule(op: Operation, tensors: Tensors, rule: Rule | None = None) -> None:
    """An op with an element rule defines its results, or on memrefs writes its `outs`."""
    rule = rule or rule_for(type(op))
    assert rule is not None
    definitions = with_loaded_sizes(tensors, rule.define(op))
    fused = [tensors.fuse(local) for local in store_folds(tensors, definitions)]
    if len(fused) > 1 and not op.results:
        raise UnsupportedError("it writes to several memrefs")
    for destination, definition in zip(destinations(op), fused):
        if is_memref(destination):
            tensors.write(definition, view_of(destination))
        else:
            tensors.produce(destination, definition)


def _product(op: Product, tensors: Tensors) -> None:
    store_factors(op, tensors)
    if not add_in_place(op, tensors):
        apply_rule(op, tensors)


def _held_scalar(op: Operation, tensors: Tensors) -> None:
    if isinstance(op, tensor.ExtractOp):
        element = simplify(tensors.expand(read(op.tensor, [0] * len(op.indices))))
    else:
        element = arithmetic(op, [tensors[operand].element for operand in op.operands])
    tensors.define(op.results[0], definition := Definition((), element))
    if not tensors.is_simple(definition):
        tensors.store_each(op.results)


def _select_by_mask(op: arith.SelectOp, tensors: Tensors) -> None:
    """A select by the mask of an access cuts the box as that does, if it is cut along its dims."""
    lengths, condition = tensors[op.cond].shape, tensors[op.cond].element
    mask = Lanes(op.cond, lengths, ZERO, Linear(lengths).mask(condition), condition).counted().mask
    if not sides_of(mask):
        return apply_rule(op, tensors)
    then, otherwise = (read(side, axes(len(lengths))) for side in (op.lhs, op.rhs))
    tensors.produce(op.result, tensors.fuse(Definition(lengths, masked(mask, then, otherwise))))


def _insert_slice(op: tensor.InsertSliceOp, tensors: Tensors) -> None:
    """No rule can say where an element comes from if a stride is known only at run time, and with
    constant ones the rule may need too many pieces. Then copy the destination, and store the
    slice into a view of the copy."""
    offsets, sizes, steps, kept = window(op, op.source)
    if all(step.constant is not None for step in steps) and not _has_many_pieces(op, tensors):
        return apply_rule(op, tensors)
    whole = tensors[op.dest]
    copy = tensors.home_of(op.result, whole) or tensors.allocate(whole)
    tensors.write(whole, copy)
    strides = tuple(steps[dim] * copy.strides[dim] for dim in kept)
    part = View(copy.root, copy.address(offsets), tuple(sizes[dim] for dim in kept), strides)
    tensors.write(tensors[op.source], part)
    tensors.define(op.result, Definition(whole.shape, in_memory(copy).element))


def _has_many_pieces(op: tensor.InsertSliceOp, tensors: Tensors) -> bool:
    """Whether a strided slice with run-time bounds cuts its destination into very many pieces.
    The cuts of its dims multiply. In a Triton kernel a copy may not fit in UB, and in a loop the
    pieces may be able to update the tensor in place."""
    offsets, sizes, steps, _ = window(op, op.source)
    lengths = tensors[op.dest].shape
    is_static = all(n.constant is not None for n in (*offsets, *sizes, *lengths))
    is_carried = as_view(tensors[op.dest]) in tensors.carried.values()
    if is_static or is_carried or tensors.in_triton or all(step is ONE for step in steps):
        return False
    # A trial cut, of a tensor that only says which operand each element comes from.
    element = cast(Element, insert_slice(op, axes(len(lengths))))
    parts = [each for each in reads_in([element]) if each.source in (op.source, op.dest)]
    sides = Rewrite(given={each: constant(n, I8) for n, each in enumerate(parts)})(element)
    nowhere = View(op.dest, ZERO, lengths, dense_strides(lengths))
    store = Store(Read(I8, nowhere, axes(len(lengths))), tensors.expand(sides))
    return refine(Nest(lengths, (store,)), _MAX_SLICE_PIECES) is None


def _constant(op: arith.ConstantOp, tensors: Tensors) -> None:
    """A splat is a scalar; any other dense constant is a global."""
    if not isinstance(op.value, builtin.DenseIntOrFPElementsAttr):
        raise UnsupportedError("its elements are not in the text")
    dense = op.value
    kind, data = kind_of(op.result.type), dense.data.data
    if kind.bits == 1:
        data = bytes(map(bool, data))
    first = data[: kind.bytes]
    if data == first * (len(data) // kind.bytes):
        return tensors.define(op.result, Definition(shape(op.result), from_bytes(first, kind)))
    module = tensors.scope.parent_op()
    assert module is not None
    name = builtin.StringAttr(fresh_symbol(module, "constant"))
    held = integer(kind.bits) if kind.is_float and _is_misprinted(dense) else kind
    type = builtin.MemRefType(held.type, dense.get_shape())
    dense = builtin.DenseIntOrFPElementsAttr(
        builtin.TensorType(cast(builtin.AnyDenseElement, held.type), type.shape), dense.data
    )
    table = memref.GlobalOp.get(name, type, dense, constant=builtin.UnitAttr())
    Emitter(InsertPoint.before(tensors.scope), op).insert(table)
    buffer = tensors.emitter().insert(memref.GetGlobalOp(name.data, type)).memref
    stored = in_memory(view_of(buffer))
    tensors.define(op.result, Definition(stored.shape, bitcast(stored.element, kind)))


def _is_misprinted(dense: builtin.DenseIntOrFPElementsAttr) -> bool:
    """Whether stock xDSL prints these floats so that they read back wrongly. It takes hexadecimal
    in a list for an integer, and prints a mix of 0.0 and -0.0 as a splat."""
    return dense.is_splat() or (len(dense) <= _MAX_LISTED and "0x" in str(dense))


def _extract(op: tensor.ExtractOp, tensors: Tensors) -> None:
    tensors.queue.flush(op)
    if is_read_slowly(op, tensors):
        tensors.store_each([op.tensor])
    element = simplify(tensors.expand(read(op.tensor, list(map(offset, op.indices)))))
    op.result.replace_all_uses_with(tensors.emitter().value(element))


def _dim(op: tensor.DimOp, tensors: Tensors) -> None:
    lengths, dim = tensors[op.source].shape, offset(op.index)
    if dim.constant not in range(len(lengths)):
        raise UnsupportedError("its dim must be a constant below the rank")
    op.result.replace_all_uses_with(tensors.emitter().value(lengths[dim.offset]))


def _to_tensor(op: upstream.ToTensorOp, tensors: Tensors) -> None:
    """Nothing is copied unless the memory changes while the tensor is still needed."""
    tensors.define(op.tensor, tensors[op.memref])


def _to_memref(op: upstream.ToMemrefOp, tensors: Tensors) -> None:
    """A new buffer, unless it is `read_only` and the tensor already has one that stays as it is."""
    definition, emitter, declared = tensors[op.tensor], tensors.emitter(), op.memref.type
    # The sizes of a kernel's results may be asked here, and its caller cannot see the buffer.
    for user in [use.operation for use in op.memref.uses]:
        if isinstance(user, memref.DimOp) and (dim := offset(user.index).constant) is not None:
            for length in definition.shape[dim : dim + 1]:
                user.result.replace_all_uses_with(emitter.value(length))
    if (buffer := _lend(op, tensors)) is None:
        buffer = tensors.copy_to_memref(definition, declared)
    op.memref.replace_all_uses_with(as_type(buffer, declared, emitter))


def _lend(op: upstream.ToMemrefOp, tensors: Tensors) -> SSAValue | None:
    view = as_view(tensors[op.tensor]) if op.read_only else None
    if view is None or view.value is None:
        return None
    have = memref_type(view.value)
    fits = have.layout == builtin.NoneAttr() and have.memory_space == op.memref.type.memory_space
    is_stable = not tensors.may_change(view.root) and not tensors.may_change(op.memref)
    return view.value if fits and is_stable else None


def _materialize(op: upstream.MaterializeInDestinationOp, tensors: Tensors) -> None:
    if is_memref(op.dest):
        tensors.write(tensors[op.source], view_of(op.dest))
    else:
        tensors.define(op.results[0], tensors[op.source])


def _mark(op: annotation.MarkOp, tensors: Tensors) -> None:
    """`bind_buffer` writes the tensor. Any other mark on a tensor is a hint."""
    if not is_tensor(op.src):
        raise UnsupportedError("no lowering to loops is implemented for it")
    if (buffer := op.value_of("bind_buffer")) is not None:
        tensors.write(tensors[op.src], view_of(buffer))


_HANDLERS: dict[type[Operation], Handler] = {
    arith.ConstantOp: _constant,
    tensor.InsertSliceOp: _insert_slice,
    tensor.ExtractOp: _extract,
    tensor.DimOp: _dim,
    upstream.ToTensorOp: _to_tensor,
    upstream.ToMemrefOp: _to_memref,
    upstream.MaterializeInDestinationOp: _materialize,
    annotation.MarkOp: _mark,
}
"""For ops of these classes that make or use a tensor."""
