"""Reductions: copy the initial value to a buffer, then accumulate there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import cast

from xdsl.dialects import builtin
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Operation, SSAValue

from hfusion_xdsl.algebra.elements import Apply, Element, Read, UnsupportedError, apply, read, shape
from hfusion_xdsl.algebra.folds import has_own_combiner
from hfusion_xdsl.algebra.from_ir import inline
from hfusion_xdsl.algebra.index import ONE, ZERO, Index, axes, axis
from hfusion_xdsl.algebra.nodes import Node, walk
from hfusion_xdsl.rules.elementwise import generic_operands
from hfusion_xdsl.rules.registry import Definition

from ..legal.values import Held
from ..nests.dependences import Scatter, Serial, dependence
from ..nests.nest import Nest, Store, substitution
from ..nests.views import source_of
from .cases import in_box
from .formulas import in_memory, is_move, tensors_read_by
from .fusion import Tensors
from .totals import collapsed, narrowed, started
from .trees import Row, Terms, Tree, either


def reduce(op: Operation, tensors: Tensors) -> None:
    """The handler of `linalg.reduce`, and of a `linalg.generic` with a reducing loop."""
    lengths, elements = _operands(op)
    inputs, outputs = elements[: -_output_count(op)], elements[-_output_count(op) :]
    fused = [tensors.fuse(Definition(lengths, element)).element for element in inputs]
    if has_own_combiner(op) and lengths[_reduced_dims(op)[0]].constant is not None:
        return _as_tree(op, tensors, lengths, fused)
    if len(op.results) == 1 and _of_one_total(op, tensors, lengths, fused, cast(Read, outputs[0])):
        return None
    places: list[Read] = []
    for number, output in enumerate(cast(list[Read], outputs)):
        start = tensors[cast(SSAValue, output.source)]
        if op.results:
            view = tensors.allocate(start)
            tensors.write(start, view)
            tensors.define(op.results[number], Definition(start.shape, in_memory(view).element))
        else:
            view = source_of(cast(Read, start.element))
        places.append(view.read(output.index))

    def nest(arguments: Sequence[Element]) -> Nest:
        values = inline(op.regions[0].block, [*arguments, *places], axes(len(lengths)))
        stores = tuple(Store(place, tensors.expand(v)) for place, v in zip(places, values))
        return Nest(tuple(map(tensors.expand, lengths)), stores, trusts_views=tensors.in_triton)

    accumulate(tensors, nest, inputs, fused)


def _of_one_total(
    op: Operation, tensors: Tensors, lengths: tuple[Index, ...], inputs: Row, output: Read
) -> bool:
    """Lower a reduction that only accumulates, with the work that its terms show to be needless
    left out. False if `op` is another."""
    start, box = tensors[cast(SSAValue, output.source)], tuple(map(tensors.expand, lengths))
    total = Held(output.kind, output)
    (value,) = inline(op.regions[0].block, [*inputs, total], axes(len(box)))
    if not (isinstance(value, Apply) and value.op.is_associative and total in value.operands):
        return False
    term, first = value.operands[value.operands[0] is total], start.element
    if total in walk([term]):
        return False
    term = in_box(tensors.expand(term), box)
    term, first = narrowed(value.op, term, first) or (term, first)
    view = tensors.allocate(Definition(start.shape, first))
    place = view.read(output.index)
    store = Store(place, Apply(term.kind, value.name, "", (place, term)))
    whole = Nest(box, (store,), trusts_views=tensors.in_triton)
    if isinstance(dependence(whole), Scatter | Serial):
        return False
    pieces = [part for piece in tensors.cut(whole) for part in collapsed(piece, first)]
    if all(length is ONE for length in start.shape):
        first, pieces = started(first, pieces)
    tensors.write(Definition(start.shape, first), view)
    for piece in pieces:
        tensors.queue.add_alone(piece, op)
    result = in_memory(view).element
    result = result if result.kind is output.kind else apply("arith.extf", result, to=output.kind)
    tensors.define(op.results[0], Definition(start.shape, result))
    return True


def _reduced_dims(op: Operation) -> Sequence[int]:
    return cast(builtin.DenseArrayBase[builtin.I64], op.properties["dimensions"]).get_values()


def _as_tree(op: Operation, tensors: Tensors, lengths: tuple[Index, ...], inputs: Row) -> None:
    """The initial values are the first term."""
    (dim,), block = _reduced_dims(op), op.regions[0].block
    box, counters = tuple(map(tensors.expand, lengths)), axes(len(lengths))
    kept = (*counters[:dim], *counters[dim + 1 :])
    first = [tensors.expand(read(value, kept)) for value in op.operands[len(inputs) :]]

    def later(k: Index) -> Row:
        return list(map(substitution((*counters[:dim], k - 1, *counters[dim + 1 :])), inputs))

    def combine(earlier: Row, later: Row) -> Row:
        return list(map(tensors.expand, inline(block, [*later, *earlier])))

    def with_first(k: Index) -> Row:
        return either(k >= 1, later(k), first)

    # The front end cuts one tensor into its first element and the rest, which need no seam.
    term = later if later(ZERO) == first else with_first
    totals = Tree(tensors, box, dim, combine).total(Terms(box[dim] + 1, term))
    dropped = substitution((*counters[:dim], ZERO, *counters[dim:-1]))
    for result, total in zip(op.results, totals):
        tensors.produce(result, Definition((*box[:dim], *box[dim + 1 :]), dropped(total)))


def accumulate(
    tensors: Tensors,
    nest: Callable[[Sequence[Element]], Nest],
    inputs: Sequence[Element],
    fused: Sequence[Element],
) -> None:
    """Queue `nest(fused)`, cut into linear pieces, if its iterations may run in any order.

    If not, it must stay whole. Then what `inputs` read is computed first, by parallel nests.
    """
    if isinstance(dependence(whole := nest(fused)), Scatter | Serial):
        store_computed(tensors, inputs)
        pieces = [nest(inputs)]
    else:
        pieces = tensors.cut(whole)
    for piece in pieces:
        tensors.queue.add_alone(piece, tensors.current)


def store_computed(tensors: Tensors, nodes: Sequence[Node]) -> None:
    """Store the tensors that these nodes read, apart from those that are views of memory."""
    tensors.store_each(v for v in tensors_read_by(nodes) if not is_move(tensors[v]))


def _output_count(op: Operation) -> int:
    end = op.regions[0].block.last_op
    return len(end.operands) if end else 0


def _operands(op: Operation) -> tuple[tuple[Index, ...], list[Element]]:
    """The extents of a reduction's loops, and the element of each operand in them."""
    if isinstance(op, linalg.GenericOp):
        counters = axes(len(op.iterator_types))
        elements = generic_operands(op, counters)
        found = {
            i: length
            for element in elements
            if isinstance(element, Read)
            for i, length in zip(element.index, shape(cast(SSAValue, element.source)))
        }
        if not found.keys() >= set(counters):
            raise UnsupportedError("no operand gives the extent of one of its loops")
        return tuple(found[counter] for counter in counters), elements
    dims, lengths = _reduced_dims(op), shape(op.operands[0])
    kept = [axis(dim) for dim in range(len(lengths)) if dim not in dims]
    count = len(op.operands) - _output_count(op)
    return lengths, [
        read(value, axes(len(lengths)) if n < count else kept)
        for n, value in enumerate(op.operands)
    ]
