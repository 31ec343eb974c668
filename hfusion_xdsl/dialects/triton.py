"""What Triton-Ascend says beside an op, in marks and attributes, rather than by the op itself."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.dialects import arith, func, printf, tensor
from xdsl.dialects.bufferization import AllocTensorOp
from xdsl.dialects.builtin import BoolAttr, IntegerType, ModuleOp, StringAttr, TensorType, i1
from xdsl.dialects.linalg import ops as linalg
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.traits import SymbolTable
from xdsl.utils.hints import isa

from hfusion_xdsl.convention import OVERFLOW_MODE, is_triton_kernel
from hfusion_xdsl.dialects import annotation, hfusion, tt, upstream
from hfusion_xdsl.dialects.hfusion import ReduceWithIndexOp
from hfusion_xdsl.dialects.shapes import element_of
from hfusion_xdsl.levels import level_of

SIGN_MARKS = ("saturate_src_unsigned", "saturate_dst_unsigned")
_IS_LARGEST = {StringAttr("max_with_index"): True, StringAttr("min_with_index"): False}
_BITCASTS = (arith.BitcastOp, hfusion.BitcastOp)
CASTS = (arith.TruncIOp, arith.FPToSIOp, arith.FPToUIOp, hfusion.CastOp, *_BITCASTS)
_UNSIGNED_ORDERS = ("ult", "ugt")
ELEMENT_LOOP = "ExtractedLoadOrStore"
"""Marks a loop that stands for a load or a store at offsets."""
ATOMIC = "GenericAtomicRMW"
"""Marks a `linalg.generic` that stands for an atomic."""
FLIP, GATHER = "triton_flip", "triton_gather"
"""Functions that Triton declares in place of ops. The last argument is the axis."""
SORT = "triton_sort"
"""It takes a tensor, `axis` and `descending`."""
PRINT, ASSERT = "triton_print", "triton_assert"
"""Their texts are attributes of the declaration."""
SCANS: dict[tuple[str, int], type[hfusion.Cumulative]] = {
    ("triton_cumsum", 3): hfusion.CumsumOp,
    ("triton_cumprod", 3): hfusion.CumprodOp,
    **{("triton_cummax", count): hfusion.CummaxOp for count in (3, 4)},
    **{("triton_cummin", count): hfusion.CumminOp for count in (3, 4)},
}
"""By the callee and the number of its arguments: a tensor, `axis`, `reverse`, `propagate_nan`."""
ASSOCIATIVE = "hfusion.associative"
"""Marks a `linalg.reduce` whose region may combine any two neighbours, as Triton's may."""


def declared_name(function: Operation | None) -> str:
    """A declaration's name, less the number that Triton adds to tell its overloads apart."""
    if isinstance(function, func.FuncOp) and function.is_declaration:
        return re.sub(r"(_\d+)+$", "", function.sym_name.data)
    return ""


def declared_callee(call: func.CallOp) -> str:
    """`declared_name` of the function that is called: "" if that has a body."""
    return declared_name(SymbolTable.lookup_symbol(call, call.callee))


def called_scan(op: Operation) -> type[hfusion.Cumulative] | None:
    """The scan that a call stands for."""
    if not isinstance(op, func.CallOp) or len(op.results) != 1:
        return None
    return SCANS.get((declared_callee(op), len(op.operands)))


def called_debugging(call: func.CallOp) -> list[Operation] | None:
    """New ops that do what a call of `PRINT` or `ASSERT` does. They are in no block yet."""
    callee = SymbolTable.lookup_symbol(call, call.callee)
    if callee is None or (name := declared_name(callee)) not in (PRINT, ASSERT) or call.results:
        return None
    text = str(getattr(callee.attributes.get("prefix" if name == PRINT else "msg"), "data", ""))
    if name == ASSERT:
        return [hfusion.AssertOp(value, text) for value in call.arguments]
    return prints(text, call.arguments, bool(callee.attributes.get("hex")))


def prints(prefix: str, values: Sequence[SSAValue], in_hex: bool) -> list[Operation]:
    """The ops for one `tl.device_print`."""
    if values:
        return [hfusion.PrintOp(value, prefix, in_hex) for value in values]
    # xDSL takes `{}` for a field even where its braces are escaped.
    text = prefix.replace("{}", "{ }").replace("{", "{{").replace("}", "}}")
    return [printf.PrintFormatOp(text + "\n")]


def is_pointer_kernel(function: Operation) -> bool:
    """Whether this is a `tt.func` that is launched on a grid, rather than called on tensors."""
    if not isinstance(function, tt.FuncOp):
        return False
    type = function.function_type
    has_tensors = any(isinstance(each, TensorType) for each in (*type.inputs, *type.outputs))
    launch_ops = tt.GridOperation if has_tensors else tt.GridOperation | tt.PrintOp
    return any(map(tt.is_pointer, type.inputs)) or any(
        isinstance(op, launch_ops) for op in function.walk()
    )


def _is_kernel(function: Operation) -> bool:
    return is_triton_kernel(function) or is_pointer_kernel(function)


def in_triton_kernel(op: Operation) -> bool:
    """Whether `op` is in a Triton kernel, or a function beside one, that is not yet lowered."""
    module = op.parent_op()
    while module is not None and not isinstance(module, ModuleOp):
        module = module.parent_op()
    return module is not None and any(map(_is_kernel, module.ops)) and level_of(module) == "tensor"


def marks_on(value: SSAValue) -> Iterator[annotation.MarkOp]:
    users = (use.operation for use in value.uses if use.index == 0)
    return (user for user in users if isinstance(user, annotation.MarkOp))


def _is_set(flag: Attribute | None) -> bool:
    """Triton writes a flag as a boolean, as a string, or as a unit."""
    return flag not in (None, BoolAttr.from_bool(False), StringAttr("false"))


def integer_bits(value: SSAValue) -> int:
    """The width of an integer, or of a tensor's integers; 0 for any other type."""
    element = element_of(value.type)
    return element.bitwidth if isa(element, IntegerType) else 0


class Saturation(NamedTuple):
    from_unsigned: bool
    to_unsigned: bool


def saturation_of(op: Operation) -> Saturation | None:
    """The signs of a cast to integers that is marked `overflow_mode = "saturate"`."""
    if type(op) not in CASTS or not op.results or integer_bits(op.results[0]) < 8:
        return None
    signs, keeps_bits = (False, isinstance(op, arith.FPToUIOp)), isinstance(op, _BITCASTS)
    if isinstance(op, hfusion.CastOp):
        signs = op.source_unsigned, op.result_unsigned
        keeps_bits = op.type_fn == hfusion.TypeFn.BITCAST
    if keeps_bits and not integer_bits(op.operands[0]):  # Between integers, it changes the sign.
        return None
    users = (use.operation for use in op.results[0].uses)
    marks = (*marks_on(op.results[0]), *(u for u in users if isinstance(u, tt.AnnotationOp)))
    said = {key: value for mark in marks for key, value in mark.attributes.items()}
    if said.get(OVERFLOW_MODE) != StringAttr("saturate"):
        return None
    return Saturation(*(own or _is_set(said.get(key)) for own, key in zip(signs, SIGN_MARKS)))


def wraps(op: Operation) -> bool:
    """Whether `op` casts floats to i8 or i16 as Triton does, by keeping the low bits of an i32."""
    return (
        isinstance(op, arith.FPToSIOp | arith.FPToUIOp)
        and integer_bits(op.result) in (8, 16)
        and saturation_of(op) is None
        and in_triton_kernel(op)
    )


def sets_overflow(op: Operation) -> bool:
    """Whether `op` is a cast that does not overflow as it would alone."""
    return type(op) in CASTS and (wraps(op) or saturation_of(op) is not None)


class ArgReduction(NamedTuple):
    """An argmax or argmin. Its outputs give only shapes and types, and a NaN never wins."""

    dims: tuple[int, ...]
    values: SSAValue
    positions: SSAValue | None
    """What to report for each value. By default, its row-major index in the reduced dims."""
    largest: bool
    tie_break_left: bool
    unsigned: bool


def arg_reduction_of(op: Operation) -> ArgReduction | None:
    """From `hfusion.reduce_with_index`, or from a `linalg.reduce` that has a `reduce_mode`."""
    if not isinstance(op, ReduceWithIndexOp | upstream.ReduceOp | linalg.ReduceOp):
        return None
    if not isinstance(op, ReduceWithIndexOp) and (
        len(op.results) != 2 or not integer_bits(op.results[1])
    ):
        return None
    values, *positions = op.operands[:-2]
    dims = tuple(op.dimensions.get_values())
    unsigned = _is_set(op.get_attr_or_prop("unsigned_src")) or element_of(values.type) == i1
    if isinstance(op, ReduceWithIndexOp):
        largest = op.reduce_kind.data == "max"
    elif isinstance(mode := op.attributes.get("reduce_mode"), StringAttr) and mode in _IS_LARGEST:
        largest = _IS_LARGEST[mode]
        unsigned |= _is_ordered_as_unsigned(op.regions[0].block.args[0])
    else:
        return None
    left = op.get_attr_or_prop("tie_break_left")
    position = positions[0] if positions else None
    return ArgReduction(dims, values, position, largest, left is None or _is_set(left), unsigned)


def _is_ordered_as_unsigned(value: SSAValue) -> bool:
    """Triton-Ascend 3.2.0 writes no `unsigned_src`, so only the region tells."""
    tests = (use.operation for use in value.uses if isinstance(use.operation, arith.CmpiOp))
    predicates = (arith.CMPI_COMPARISON_OPERATIONS[test.predicate.value.data] for test in tests)
    return any(predicate in _UNSIGNED_ORDERS for predicate in predicates)


def starts_from_first(op: upstream.ReduceOp | linalg.ReduceOp) -> bool:
    """Whether `op` is a `tl.reduce`: it has one axis, and no initial value but `tensor.empty`."""
    source = op.operands[0].type
    return (
        all(map(_is_empty, op.operands[len(op.operands) // 2 :]))
        and len(op.dimensions.get_values()) == 1
        and isa(source, TensorType)
        and all(size > 0 for size in source.get_shape())
        and not any(isinstance(inner, linalg.IndexOp) for inner in op.walk())
        and in_triton_kernel(op)
    )


def _is_empty(value: SSAValue) -> bool:
    maker = value.owner
    return isinstance(maker, tensor.EmptyOp) or (
        isinstance(maker, AllocTensorOp) and maker.copy is None
    )
