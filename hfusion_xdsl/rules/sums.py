"""The rules of ops whose elements are sums: matrix products and histograms."""

from math import prod

from xdsl.dialects.linalg import ops as linalg

from hfusion_xdsl.algebra.convert import convert
from hfusion_xdsl.algebra.elements import (
    F32,
    I1,
    I32,
    I64,
    Element,
    UnsupportedError,
    compare,
    constant,
    kind_of,
    position,
    read,
    resize,
    select,
    shape,
)
from hfusion_xdsl.algebra.index import Index
from hfusion_xdsl.algebra.recurrences import fold
from hfusion_xdsl.dialects import hfusion
from hfusion_xdsl.dialects.upstream.linalg import Contraction, Product, subscripts_of

from .elementwise import expect_signless, implicit
from .movement import At, like_last
from .registry import element_rule


@element_rule(Contraction, linalg.MatmulOp, shape=like_last)
def product(op: Product, i: At) -> Element:
    """The factors take the output's type. A sum of narrow floats is kept in f32."""
    expect_signless(op)
    if (subscripts := subscripts_of(op)) is None:
        raise UnsupportedError("its indexing_maps are not those of a matrix product")
    (*factors, output), kind = op.operands, kind_of(op.operands[-1].type)
    working = F32 if kind.is_float and kind.bits < 32 else kind
    unsigned = isinstance(op, Contraction) and op.type_fn == hfusion.TypeFn.CAST_UNSIGNED

    def step(total: Element, k: Index) -> Element:
        at = dict(zip(subscripts[-1], i), k=k)
        given = (read(x, [at[dim] for dim in dims]) for x, dims in zip(factors, subscripts))
        a, b = (implicit(implicit(x, kind, unsigned), working, unsigned) for x in given)
        return total | (a & b) if kind is I1 else total + a * b

    depth = shape(factors[0])[subscripts[0].index("k")]
    return implicit(fold(depth, implicit(read(output, i), working, unsigned), step), kind, unsigned)


@element_rule(hfusion.HistogramOp, shape=lambda op: [op.num_bins.value.data])
def histogram(op: hfusion.HistogramOp, i: At) -> Element:
    """The machine has no scatter, so each bin looks at each element."""
    expect_signless(op)
    lengths, kind = shape(op.input), kind_of(op.result.type)
    fits = prod(2**32 if n.constant is None else n.offset for n in lengths) < 2**32
    counting = I32 if fits or kind.bits <= 32 else I64
    is_wide = kind_of(op.input.type).bits > 32 or op.num_bins.value.data > 2**32
    number = convert(position(i[0]), I64 if is_wide else I32)

    def step(total: Element, *k: Index) -> Element:
        hit = compare("eq", resize(read(op.input, k), number.kind, signed=False), number)
        if op.mask is not None:
            hit &= read(op.mask, k)
        return total + select(hit, constant(1, counting), 0)

    start = constant(0, counting)
    return resize(fold(lengths, start, step) if lengths else step(start), kind, signed=False)
