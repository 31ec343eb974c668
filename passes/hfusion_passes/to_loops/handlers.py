"""One pattern for each way in which a tensor is made, used or carried."""

from __future__ import annotations

from abc import ABC
from dataclasses import dataclass, field
from typing import cast

from xdsl.dialects import arith, builtin, memref, tensor
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern
from xdsl.rewriter import InsertPoint

from hfusion_xdsl import target
from hfusion_xdsl.algebra.elements import (
    Element,
    Read,
    UnsupportedError,
    bitcast,
    from_bytes,
    integer,
    kind_of,
    read,
    shape,
)
from hfusion_xdsl.algebra.folds import is_reduction, only_accumulates
from hfusion_xdsl.algebra.from_ir import inline, offset
from hfusion_xdsl.algebra.index import Index, axes, axis
from hfusion_xdsl.dialects import annotation, upstream
from hfusion_xdsl.rules.elementwise import generic_operands
from hfusion_xdsl.rules.movement import window
from hfusion_xdsl.rules.registry import Definition, destinations, rule_for

from ..nests.emit import Emitter
from ..nests.nest import Nest, Store, reads_in
from ..nests.simplify import simplify
from ..nests.views import View, is_memref, is_tensor, source_of, view_of
from ..support.func import fresh_symbol
from .fusion import Tensors, element_count, in_memory, is_move, is_slow

_MAX_LISTED = 100
"""xDSL prints a longer constant as one blob of bytes."""
_MAX_SHARED_BYTES = target.UB_BYTES // 6
"""A tensor this small, which a reduction and something else both use, is kept in UB for them."""


@dataclass
class TensorPattern(RewritePattern, ABC):
    """The patterns run once over a function, in order. Ops that they are done with stay in place
    until the end, since later ops still name their results."""

    tensors: Tensors
    done: dict[Operation, None]

    def finish(self, op: Operation, rewriter: PatternRewriter) -> None:
        self.done[op] = None
        rewriter.has_done_action = True


@dataclass
class ApplyRule(TensorPattern):
    """An op with an element rule defines its results, or on memrefs writes its `outs`."""

    reduced: set[SSAValue] = field(default_factory=lambda: set())
    """The tensors that flow into a reduction."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if (rule := rule_for(type(op))) is None or not destinations(op) or is_reduction(op):
            return
        fused = [self.tensors.fuse(local) for local in rule.define(op)]
        if len(fused) > 1 and not op.results:
            raise UnsupportedError("it writes to several memrefs")
        for destination, definition in zip(destinations(op), fused):
            if is_memref(destination):
                self.tensors.write(definition, view_of(destination))
                continue
            self.tensors.define(destination, definition)
            if destination in self.reduced and _is_worth_sharing(destination, definition):
                self.tensors.store_each([destination])
        self.finish(op, rewriter)


def _is_worth_sharing(value: SSAValue, definition: Definition) -> bool:
    count = element_count(definition.shape)
    small = count is not None and count * definition.element.kind.bytes <= _MAX_SHARED_BYTES
    work = is_slow(definition.element) or not isinstance(definition.element, Read)
    return small and work and value.has_more_than_one_use() and bool(reads_in([definition.element]))


class InsertByStride(TensorPattern):
    """No rule can say where an element comes from if a stride is known only at run time. So copy
    the destination, and store the slice into a view of the copy."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tensor.InsertSliceOp, rewriter: PatternRewriter) -> None:
        offsets, sizes, steps, kept = window(op, op.source)
        if all(step.constant is not None for step in steps):
            return
        whole = self.tensors[op.dest]
        copy = self.tensors.allocate(whole)
        self.tensors.write(whole, copy)
        strides = tuple(steps[dim] * copy.strides[dim] for dim in kept)
        part = View(copy.root, copy.address(offsets), tuple(sizes[dim] for dim in kept), strides)
        self.tensors.write(self.tensors[op.source], part)
        self.tensors.define(op.result, Definition(whole.shape, in_memory(copy).element))
        self.finish(op, rewriter)


class DefineConstant(TensorPattern):
    """A splat is a scalar; any other dense constant is a global."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.ConstantOp, rewriter: PatternRewriter) -> None:
        if not is_tensor(op.result):
            return
        if not isinstance(op.value, builtin.DenseIntOrFPElementsAttr):
            raise UnsupportedError("its elements are not in the text")
        dense = op.value
        kind, data = kind_of(op.result.type), dense.data.data
        if kind.bits == 1:
            data = bytes(map(bool, data))
        first = data[: kind.bytes]
        if data == first * (len(data) // kind.bytes):
            self.tensors.define(op.result, Definition(shape(op.result), from_bytes(first, kind)))
        else:
            module = self.tensors.function.parent_op()
            assert module is not None
            name = builtin.StringAttr(fresh_symbol(module, "constant"))
            held = integer(kind.bits) if kind.is_float and _is_misprinted(dense) else kind
            type = builtin.MemRefType(held.type, dense.get_shape())
            dense = builtin.DenseIntOrFPElementsAttr(
                builtin.TensorType(cast(builtin.AnyDenseElement, held.type), type.shape), dense.data
            )
            table = memref.GlobalOp.get(name, type, dense, constant=builtin.UnitAttr())
            Emitter(InsertPoint.before(self.tensors.function), op).insert(table)
            buffer = self.tensors.emitter().insert(memref.GetGlobalOp(name.data, type)).memref
            stored = in_memory(view_of(buffer))
            self.tensors.define(op.result, Definition(stored.shape, bitcast(stored.element, kind)))
        self.finish(op, rewriter)


def _is_misprinted(dense: builtin.DenseIntOrFPElementsAttr) -> bool:
    """Whether stock xDSL would print these floats, which are not all alike, so that they read back
    as others: in hexadecimal within a list, or zeros of both signs as one."""
    return dense.is_splat() or (len(dense) <= _MAX_LISTED and "0x" in str(dense))


class ReadScalar(TensorPattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: tensor.ExtractOp | tensor.DimOp, rewriter: PatternRewriter
    ) -> None:
        source, *operands = op.operands
        index = [offset(value) for value in operands]
        if isinstance(op, tensor.ExtractOp):
            wanted = simplify(self.tensors.expand(read(source, index)))
        elif index[0].constant in range(len(lengths := self.tensors[source].shape)):
            wanted = lengths[index[0].offset]
        else:
            raise UnsupportedError("its dim must be a constant below the rank")
        rewriter.replace_all_uses_with(op.result, self.tensors.emitter().value(wanted))
        self.finish(op, rewriter)


class ToTensor(TensorPattern):
    """Nothing is copied unless the memory changes while the tensor is still needed."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: upstream.ToTensorOp, rewriter: PatternRewriter) -> None:
        self.tensors.define(op.tensor, self.tensors[op.memref])
        self.finish(op, rewriter)


class ToMemref(TensorPattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: upstream.ToMemrefOp, rewriter: PatternRewriter) -> None:
        definition, emitter = self.tensors[op.tensor], self.tensors.emitter()
        declared = op.memref.type
        buffer = emitter.alloc(definition.element.kind, definition.shape, declared.memory_space)
        self.tensors.write(definition, view_of(buffer))
        if buffer.type != declared:
            buffer = emitter.insert(memref.CastOp.get(buffer, declared)).dest
        rewriter.replace_all_uses_with(op.memref, buffer)
        self.finish(op, rewriter)


class Materialize(TensorPattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(
        self, op: upstream.MaterializeInDestinationOp, rewriter: PatternRewriter
    ) -> None:
        if is_memref(op.dest):
            self.tensors.write(self.tensors[op.source], view_of(op.dest))
        else:
            self.tensors.define(op.results[0], self.tensors[op.source])
        self.finish(op, rewriter)


class BindBuffer(TensorPattern):
    """`bind_buffer` writes the tensor. Any other mark on a tensor is a hint."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: annotation.MarkOp, rewriter: PatternRewriter) -> None:
        if is_tensor(op.src):
            if (buffer := op.value_of("bind_buffer")) is not None:
                self.tensors.write(self.tensors[op.src], view_of(buffer))
            self.finish(op, rewriter)


class Reduce(TensorPattern):
    """Copy `init` to a buffer, then accumulate there."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter) -> None:
        if not is_reduction(op):
            return
        tensors = self.tensors
        lengths, elements = _reduction_operands(op)
        in_any_order = _is_accumulating(op)
        if not in_any_order:  # Cutting the loops would reorder them, so leave nothing to cut.
            sources = op.operands[: -_outputs(op)]
            tensors.store_each(v for v in sources if is_tensor(v) and not is_move(tensors[v]))
        inputs = [tensors.fuse(Definition(lengths, e)) for e in elements[: -_outputs(op)]]
        places: list[Read] = []
        for number, output in enumerate(cast(list[Read], elements[-_outputs(op) :])):
            start = tensors[cast(SSAValue, output.source)]
            if op.results:
                view = tensors.allocate(start)
                tensors.write(start, view)
                tensors.define(op.results[number], Definition(start.shape, in_memory(view).element))
            else:
                view = source_of(cast(Read, start.element))
            places.append(view.read(output.index))
        arguments = [*(definition.element for definition in inputs), *places]
        values = inline(op.regions[0].block, arguments, axes(len(lengths)))
        stores = tuple(Store(place, tensors.expand(v)) for place, v in zip(places, values))
        nest = Nest(tuple(map(tensors.expand, lengths)), stores)
        for piece in tensors.cut(nest) if in_any_order else [nest]:
            tensors.queue.add(piece, op)
        self.finish(op, rewriter)


def _is_accumulating(op: Operation) -> bool:
    """Whether each output is only folded into, by an op that may be reordered."""
    body = op.regions[0].block
    yielded = body.last_op.operands if body.last_op else ()
    return only_accumulates(body.args[len(body.args) - len(yielded) :], yielded)


def _outputs(op: Operation) -> int:
    end = op.regions[0].block.last_op
    return len(end.operands) if end else 0


def _reduction_operands(op: Operation) -> tuple[tuple[Index, ...], list[Element]]:
    """The extents of a reduction's loops, and the element of each operand in them."""
    if isinstance(op, linalg.GenericOp):
        elements = generic_operands(op, axes(len(op.iterator_types)))
        found = {
            i: length
            for element in elements
            if isinstance(element, Read)
            for i, length in zip(element.index, shape(cast(SSAValue, element.source)))
        }
        counters = axes(len(op.iterator_types))
        if not found.keys() >= set(counters):
            raise UnsupportedError("no operand gives the extent of one of its loops")
        return tuple(found[counter] for counter in counters), elements
    dims = cast(builtin.DenseArrayBase[builtin.I64], op.properties["dimensions"]).get_values()
    lengths = shape(op.operands[0])
    kept = [axis(dim) for dim in range(len(lengths)) if dim not in dims]
    count = len(op.operands) - _outputs(op)
    return lengths, [
        read(value, axes(len(lengths)) if n < count else kept)
        for n, value in enumerate(op.operands)
    ]
