"""Turns what MLIR 20 and later write into the MLIR 19 that means the same.

A flag that only promises something is dropped. One that changes the meaning is honoured or refused.
"""

from collections.abc import Callable
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, IntegerAttr, IntegerType, i32, i64
from xdsl.ir import Attribute, Operation
from xdsl.ir.affine import AffineMap
from xdsl.irdl import IRDLOperation
from xdsl.parser import Parser
from xdsl.utils.exceptions import VerifyException
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects.shapes import shape_of

_ROUNDING_MODES = ("to_nearest_even", "downward", "upward", "toward_zero", "to_nearest_away")
_PROMISES = ("isExact", "nonNeg", "overflowFlags")


def parse_flags(parser: Parser) -> dict[str, Attribute]:
    """Read the keywords that may follow the operands of an `arith` op."""
    from xdsl.dialects.arith import FastMathFlagsAttr, IntegerOverflowAttr

    found: dict[str, Attribute] = {}
    words = ("exact", "nneg", "overflow", "fastmath", *_ROUNDING_MODES)
    while word := parser.parse_optional_keyword_in(words):
        if word == "overflow":
            IntegerOverflowAttr.parse_parameter(parser)
        elif word == "fastmath":
            found[word] = FastMathFlagsAttr(FastMathFlagsAttr.parse_parameter(parser))
        elif word in _ROUNDING_MODES:
            found["roundingmode"] = IntegerAttr(_ROUNDING_MODES.index(word), i32)
    return found


def as_mlir_19(op: Operation, name: str) -> Operation:
    """The op, or one in its place. Raises `VerifyException` if there is none."""
    if name.startswith("arith."):
        _arithmetic(op)
    elif (rewrite := _REWRITES.get(name)) and (new := rewrite(op)) is not None:
        new.location = op.location
        op.drop_all_references()
        return new
    return op


def _take(op: Operation, key: str) -> Any:
    attribute = op.attributes.pop(key, None)
    return op.properties.pop(key, attribute)


def _arithmetic(op: Operation) -> None:
    own = op.get_irdl_definition().properties if isinstance(op, IRDLOperation) else {}
    for key in _PROMISES:
        if key not in own:
            _take(op, key)
    if (mode := op.get_attr_or_prop("roundingmode")) is None:
        return
    if mode != IntegerAttr(_ROUNDING_MODES.index("to_nearest_even"), i32):
        advice = "; use hfusion.cast" if op.name == "arith.truncf" else ""
        raise VerifyException(f"has a rounding mode, which is not supported{advice}")
    if op.name != "arith.truncf":
        _take(op, "roundingmode")


def _for(op: Operation) -> None:
    if _take(op, "unsignedCmp") is not None:
        raise VerifyException(
            "compares its bounds as unsigned, which is not supported; "
            "widen them with arith.extui and use a plain scf.for"
        )


def _assume(op: Operation) -> None:
    """Operand bundles are further promises."""
    _take(op, "op_bundle_sizes")
    _take(op, "op_bundle_tags")
    op.operands = op.operands[:1]


def _assume_alignment(op: Operation) -> Operation | None:
    """Its result is its operand, to which the reader gives the result's name."""
    if not op.results:
        return None
    if op.result_types != op.operand_types:
        raise VerifyException("must return the type of its operand")
    return op.create(operands=op.operands, properties=op.properties, attributes=op.attributes)


def _barrier(op: Operation) -> None:
    """A barrier for all memory is one for any part of it."""
    _take(op, "address_spaces")


def _constant_mask(op: Operation) -> None:
    if isa(sizes := op.properties.get("mask_dim_sizes"), DenseArrayBase[IntegerType]):
        op.properties["mask_dim_sizes"] = ArrayAttr(IntegerAttr(n, i64) for n in sizes.get_values())


def _map(op: Any) -> Operation | None:
    """The region also takes an element of the output."""
    from hfusion_xdsl.text.elementwise import parallel_generic

    block = op.body.block
    if not op.operands or len(block.args) != len(op.operands):
        return None
    if block.args[-1].first_use is None:
        return block.erase_arg(block.args[-1])
    maps = [AffineMap.identity(len(shape_of(op.init.type)))] * len(op.operands)
    return parallel_generic(op, maps, op.detach_region(0))


def _elementwise(op: Operation) -> Operation:
    from hfusion_xdsl.text.elementwise import expand

    return expand(op)


def _contraction(op: Any) -> Operation | None:
    """`indexing_maps` say which factor is transposed, as the op's name does in MLIR 19."""
    from hfusion_xdsl.dialects.upstream.linalg import CONTRACTIONS

    if (given := _take(op, "indexing_maps")) is None:
        return None
    maps = [map.data for map in given]
    if (cls := next((c for c in CONTRACTIONS if c.indexing_maps() == maps), None)) is None:
        raise VerifyException(
            "has indexing_maps that do more than transpose one factor, which is not supported; "
            "use linalg.generic"
        )
    return cls.create(
        operands=op.operands,
        result_types=op.result_types,
        properties=op.properties,
        attributes=op.attributes,
    )


_REWRITES: dict[str, Callable[[Any], Operation | None]] = {
    "gpu.barrier": _barrier,
    "linalg.batch_matmul": _contraction,
    "linalg.elementwise": _elementwise,
    "linalg.map": _map,
    "linalg.matmul": _contraction,
    "llvm.intr.assume": _assume,
    "memref.assume_alignment": _assume_alignment,
    "scf.for": _for,
    "vector.constant_mask": _constant_mask,
}
