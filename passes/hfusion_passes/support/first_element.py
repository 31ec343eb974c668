"""A reduction with no initial value, which starts from its first element."""

from collections.abc import Sequence

from xdsl.dialects import tensor
from xdsl.dialects.builtin import TensorType, UnitAttr
from xdsl.ir import Attribute, SSAValue

from hfusion_xdsl.dialects import triton, upstream
from hfusion_xdsl.dialects.shapes import element_of, shape_of

from .replacement import Replacement


def fold_into_first(new: Replacement, inputs: Sequence[SSAValue], axis: int) -> Sequence[SSAValue]:
    """Reduce along an axis with no initial value. The old op gives its region, which is as
    `linalg.reduce` has it."""
    shape = shape_of(inputs[0].type)
    kept = (*shape[:axis], *shape[axis + 1 :])
    firsts = [_slice(x, axis, 0, 1, TensorType(element_of(x.type), kept), new) for x in inputs]
    if shape[axis] == 1:
        return firsts
    rest = [_slice(x, axis, 1, shape[axis] - 1, None, new) for x in inputs]
    new.add(fold := upstream.ReduceOp(rest, firsts, [axis], new.old.detach_region(0)))
    fold.attributes[triton.ASSOCIATIVE] = UnitAttr()
    return fold.results


def _slice(
    value: SSAValue, axis: int, first: int, count: int, type: Attribute | None, new: Replacement
) -> SSAValue:
    """`count` elements along `axis`. `type` is given if that dim is to be dropped."""
    shape = shape_of(value.type)
    offsets = [first if dim == axis else 0 for dim in range(len(shape))]
    sizes = [count if dim == axis else size for dim, size in enumerate(shape)]
    part = new.value(tensor.ExtractSliceOp.from_static_parameters(value, offsets, sizes))
    return part if type is None else new.rewriter.replace_value_with_new_type(part, type)
