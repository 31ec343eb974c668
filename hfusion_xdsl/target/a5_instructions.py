"""The A5's instructions. Each `ave` op has an entry, and those with a meaning are selected by it.

The simulator does not use these meanings. It has its own, so that it checks them.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from xdsl.ir import Operation, SSAValue
from xdsl.irdl import IRDLOperation

from hfusion_xdsl.algebra.convert import ROUNDERS
from hfusion_xdsl.algebra.elements import (
    BF16,
    F16,
    F32,
    I1,
    I8,
    I16,
    I32,
    Element,
    Kind,
    apply,
    compare,
    constant,
    select,
)
from hfusion_xdsl.algebra.ops import COMPARISONS, RELATIONS, SCALAR_OPS, float_predicate
from hfusion_xdsl.algebra.products import high_product
from hfusion_xdsl.dialects import ave, hivm

from .instructions import Instruction

INTEGERS = (I8, I16, I32)
FLOATS = (F16, BF16, F32)
_IEEE = (F16, F32)

Meaning = Callable[..., Element]


def _op(name: str) -> Meaning:
    """The meaning of an instruction that is one scalar op."""

    def unary(a: Element) -> Element:
        return apply(name, a)

    def binary(a: Element, b: Element) -> Element:
        return apply(name, a, b)

    return unary if SCALAR_OPS[name].arity == 1 else binary


def _high_half(a: Element, b: Element) -> Element:
    return high_product(a, b)


def _accumulate_product(total: Element, a: Element, b: Element) -> Element:
    return apply("math.fma", a, b, total)


def _exp_of_difference(a: Element, b: Element) -> Element:
    return apply("math.exp", a - b)


def _add(kind: Kind) -> str:
    return "float add" if kind.is_float else "integer add"


def _multiply(kind: Kind) -> str:
    return "float multiply" if kind.is_float else "integer multiply"


def _function(kind: Kind) -> str:
    return "f32 function" if kind.bits >= 32 else "f16 function"


def _and_with_scalar(
    entry: Instruction, op: type[IRDLOperation]
) -> tuple[Instruction, Instruction]:
    """An entry, and its twin whose second operand is a scalar. No such form takes bf16."""
    kinds = [kind for kind in entry.kinds if kind is not BF16]
    return entry, replace(entry, op=op, kinds=kinds, scalars=1)


def _shift(op: type[IRDLOperation], name: str, signed: bool) -> Instruction:
    return Instruction(op, "simple", _op(name), INTEGERS, flags=(constant(signed, I1),))


def _cast(
    op: type[ave.CastOperation], name: str, sources: tuple[Kind, ...], to: Kind
) -> Instruction:
    def meaning(a: Element) -> Element:
        return apply(name, a, to=to)

    timing = "integer cast" if "integers" in op.KINDS else "float cast"
    return Instruction(op, timing, meaning, sources, build=partial(op, to=to.type))


def _to_integer(mode: str, rounder: str | None) -> Instruction:
    """It saturates, as the reference's `arith.fptosi` does."""

    def meaning(a: Element) -> Element:
        return apply("arith.fptosi", apply(rounder, a) if rounder else a, to=I32)

    build = partial(ave.VFpToSIOp, to=I32.type, rnd=hivm.RoundMode(mode), sat=True)
    return Instruction(ave.VFpToSIOp, "integer cast", meaning, [F32], build=build)


def _to_integral(mode: str, rounder: str, kind: Kind) -> Instruction:
    build = partial(ave.VTrcOp, to=kind.type, rnd=hivm.RoundMode(mode))
    return Instruction(ave.VTrcOp, "float cast", _op(rounder), [kind], build=build)


def _comparison(predicate: str, kinds: tuple[Kind, ...], relation: str) -> Instruction:
    def build(a: SSAValue, b: SSAValue, mask: SSAValue, register_bytes: int) -> Operation:
        return ave.VCmpOp(ave.CmpType(relation.upper()), a, b, mask)

    return Instruction(ave.VCmpOp, "simple", partial(compare, predicate), kinds, build=build)


def _on_masks(op: type[ave.MaskLogicOperation], meaning: Meaning) -> Instruction:
    return Instruction(op, "mask logic", meaning, [I1], build=op)


def _only_timed(
    timing: str | Callable[[Kind], str], *ops: type[IRDLOperation]
) -> list[Instruction]:
    return [Instruction(op, timing) for op in ops]


A5_INSTRUCTIONS = (
    *_and_with_scalar(
        Instruction(ave.VAddOp, _add, Element.__add__, INTEGERS + FLOATS), ave.VAddsOp
    ),
    Instruction(ave.VSubOp, _add, Element.__sub__, INTEGERS + FLOATS),
    *_and_with_scalar(
        Instruction(ave.VMulOp, _multiply, Element.__mul__, (I16, I32, *FLOATS)), ave.VMulsOp
    ),
    Instruction(ave.VMulaOp, _multiply, _accumulate_product, FLOATS),
    Instruction(ave.MullOp, _multiply, _high_half, [I32], gives_second=True),
    Instruction(ave.VDivOp, _function, _op("arith.divf"), _IEEE),
    Instruction(ave.VNegOp, "simple", _op("arith.negf"), _IEEE),
    Instruction(ave.VAbsOp, "simple", _op("math.absf"), _IEEE),
    Instruction(ave.VAbsOp, "simple", _op("math.absi"), INTEGERS),
    *_and_with_scalar(
        Instruction(ave.VMaxOp, "simple", _op("arith.maximumf"), FLOATS), ave.VMaxsOp
    ),
    *_and_with_scalar(
        Instruction(ave.VMinOp, "simple", _op("arith.minimumf"), FLOATS), ave.VMinsOp
    ),
    *_and_with_scalar(Instruction(ave.VMaxOp, "simple", _op("arith.maxsi"), INTEGERS), ave.VMaxsOp),
    *_and_with_scalar(Instruction(ave.VMinOp, "simple", _op("arith.minsi"), INTEGERS), ave.VMinsOp),
    Instruction(ave.VUMaxOp, "simple", _op("arith.maxui"), INTEGERS),
    Instruction(ave.VUMinOp, "simple", _op("arith.minui"), INTEGERS),
    Instruction(ave.VAndOp, "simple", _op("arith.andi"), INTEGERS),
    Instruction(ave.VOrOp, "simple", _op("arith.ori"), INTEGERS),
    Instruction(ave.VXorOp, "simple", _op("arith.xori"), INTEGERS),
    *_and_with_scalar(_shift(ave.VShlOp, "arith.shli", signed=True), ave.VShlsOp),
    *_and_with_scalar(_shift(ave.VShrOp, "arith.shrsi", signed=True), ave.VShrsOp),
    *_and_with_scalar(_shift(ave.VShrOp, "arith.shrui", signed=False), ave.VShrsOp),
    Instruction(ave.VExpOp, _function, _op("math.exp"), _IEEE),
    Instruction(ave.VExpDifOp, _function, _exp_of_difference, [F32]),
    Instruction(ave.VLnOp, _function, _op("math.log"), _IEEE),
    Instruction(ave.VSqrtOp, _function, _op("math.sqrt"), _IEEE),
    # Masks.
    Instruction(ave.VSelOp, "simple", select, INTEGERS + FLOATS, masks=1, is_masked=False),
    *(
        _comparison(predicate, INTEGERS, "u" * is_unsigned + relation)
        for predicate, (relation, is_unsigned) in COMPARISONS.items()
    ),
    *(_comparison(float_predicate(relation), FLOATS, relation) for relation in RELATIONS),
    _on_masks(ave.PregAndOp, _op("arith.andi")),
    _on_masks(ave.PregOrOp, _op("arith.ori")),
    _on_masks(ave.PregXorOp, _op("arith.xori")),
    _on_masks(ave.PregNotOp, Element.__invert__),
    # Casts. To a narrower integer there is none: a value sits in the low bytes of its lane.
    _cast(ave.VExtFOp, "arith.extf", (F16, BF16), F32),
    *(_cast(ave.VTruncFOp, "arith.truncf", (F32,), to) for to in (F16, BF16)),
    _cast(ave.VExtSIOp, "arith.extsi", (I8,), I16),
    _cast(ave.VExtSIOp, "arith.extsi", (I8, I16), I32),
    _cast(ave.VExtUIOp, "arith.extui", (I8,), I16),
    _cast(ave.VExtUIOp, "arith.extui", (I8, I16), I32),
    _cast(ave.VSIToFpOp, "arith.sitofp", (I16,), F16),
    _cast(ave.VSIToFpOp, "arith.sitofp", (I32,), F32),
    *(_to_integer(mode, rounder) for mode, rounder in [("trunc", None), *ROUNDERS.items()]),
    *(_to_integral(mode, rounder, kind) for mode, rounder in ROUNDERS.items() for kind in FLOATS),
    # The vectorizer uses some of the rest by name. The others appear in the vendor's code.
    *_only_timed("load", ave.VLoadOp),
    *_only_timed("gather", ave.VGatherOp),
    *_only_timed("store", ave.MaskedStoreOp),
    *_only_timed("double store", ave.StoreWithStrideOp),
    *_only_timed("interleave", ave.VIntlvOp, ave.VDintlvOp),
    *_only_timed("pack", ave.VPackOp, ave.VUnpackOp, ave.VectorBroadcastOp),
    *_only_timed("reduction", ave.ReductionOp),
    *_only_timed("integer add", ave.VciOp),
    *_only_timed("mask logic", ave.PregCastOp),
    *_only_timed("integer cast", ave.VTruncIOp, ave.VFpToUIOp, ave.VUIToFpOp),
    *_only_timed(_add, ave.VSAddOp, ave.VSSubOp, ave.VAbsDiffOp),
    *_only_timed(_multiply, ave.VPReluOp, ave.VLRelusOp),
    *_only_timed(_function, ave.VRsqrtOp, ave.VDivFOp, ave.VDivFHPOp),
    *_only_timed(_function, ave.VModOp, ave.VModUIOp),
    *_only_timed("simple", ave.PgeOp, ave.PltOp, ave.PltmOp, ave.VCmpsOp, ave.VNotOp, ave.VReluOp),
    *_only_timed("simple", ave.ScalarBroadcastOp, ave.BroadcastOp, ave.VSlideOp, ave.LayoutCastOp),
    *_only_timed("simple", ave.VSMinOp, ave.VSMaxOp, ave.VSMinsOp, ave.VSMaxsOp, ave.VRndOp),
    *_only_timed("simple", ave.VUMinsOp, ave.VUMaxsOp),
    *_only_timed("simple", ave.UnalignedMaskedStoreOp, ave.VScatterOp),
)
