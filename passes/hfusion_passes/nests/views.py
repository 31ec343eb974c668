"""A memref as an offset, sizes and strides in the allocation that it views."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import cast

from xdsl.dialects import builtin, func, memref
from xdsl.ir import Block, Operation, SSAValue

from hfusion_xdsl.algebra.elements import Kind, Read, UnsupportedError, kind_of, shape
from hfusion_xdsl.algebra.from_ir import Scalars
from hfusion_xdsl.algebra.index import (
    ONE,
    ZERO,
    Index,
    Size,
    as_index,
    axis,
    minimum,
    product,
    total,
)
from hfusion_xdsl.algebra.nodes import Node
from hfusion_xdsl.convention import is_triton_kernel
from hfusion_xdsl.dialects import hivm, upstream
from hfusion_xdsl.rules.movement import kept_dims

VIEW_OPS = (
    memref.SubviewOp,
    memref.ReinterpretCastOp,
    memref.CastOp,
    memref.MemorySpaceCastOp,
    memref.CollapseShapeOp,
    memref.ExpandShapeOp,
)


def users_of(memory: SSAValue) -> Iterator[tuple[Operation, SSAValue]]:
    """Each op, views apart, that takes a memref or a view of it, with the one that it takes."""
    views = [memory]
    for view in views:
        for op in [use.operation for use in view.uses]:
            if isinstance(op, VIEW_OPS):
                views += op.results
            else:
                yield op, view


@dataclass(frozen=True)
class View:
    root: SSAValue
    """The argument, allocation or global. Distinct roots do not overlap."""
    offset: Index
    sizes: tuple[Index, ...]
    strides: tuple[Index, ...]
    value: SSAValue | None = None
    """A memref with this layout, if the program has one."""

    @property
    def kind(self) -> Kind:
        return kind_of(self.root.type)

    def address(self, index: Sequence[Index]) -> Index:
        return self.offset + total(i * stride for i, stride in zip(index, self.strides))

    def read(self, index: Sequence[Index]) -> Read:
        return Read(self.kind, self, tuple(index))

    @property
    def is_dense(self) -> bool:
        pairs = zip(self.strides, dense_strides(self.sizes), self.sizes)
        return all(stride is dense or size is ONE for stride, dense, size in pairs)


def source_of(access: Read) -> View:
    return cast(View, access.source)


def address_of(access: Read) -> Index:
    return source_of(access).address(access.index)


def flatten(access: Read) -> Read:
    """The same access, on a one-dimensional view of its whole allocation."""
    return flat_view(source_of(access).root).read([address_of(access)])


def strided_read(root: SSAValue, address: Index, extents: Sequence[Index]) -> Read:
    """The element at a linear address, in a view with a dim for each counter that moves it."""
    if not (moving := sorted(address.axes)):
        return View(root, address, (ONE,), (ONE,)).read([ZERO])
    sizes, strides = zip(*((extents[k], address.stride(k)) for k in moving))
    return View(root, address.fixed, sizes, strides).read(list(map(axis, moving)))


def flat_view(root: SSAValue) -> View:
    whole = view_of(root)
    if whole.strides == (ONE,) and whole.offset is ZERO:
        return whole
    dims = zip(whole.sizes, whole.strides)
    last = whole.address([ZERO if (stride.constant or 0) < 0 else n - 1 for n, stride in dims])
    length = whole.offset + product(whole.sizes) if whole.is_dense else last + 1
    return View(root, ZERO, (length,), (ONE,))


def dense_strides(sizes: Sequence[Index]) -> tuple[Index, ...]:
    return tuple(product(sizes[dim + 1 :]) for dim in range(len(sizes)))


def memref_type(value: SSAValue) -> builtin.MemRefType:
    if not is_memref(value):
        raise UnsupportedError(f"{value.type} is not a memref of known rank")
    return cast(builtin.MemRefType, value.type)


def is_memref(value: SSAValue) -> bool:
    return isinstance(value.type, builtin.MemRefType)


def is_tensor(value: SSAValue) -> bool:
    return isinstance(value.type, builtin.TensorType | builtin.UnrankedTensorType)


def root_of(value: SSAValue) -> SSAValue:
    while isinstance(value.owner, VIEW_OPS):
        value = value.owner.operands[0]
    return value


def is_in_bounds(view: View) -> bool:
    """Whether a view is known to lie in its allocation. A subview must, once it has been made."""
    value = view.value
    while value is not None and isinstance(op := value.owner, VIEW_OPS):
        value = None if isinstance(op, memref.ReinterpretCastOp) else op.operands[0]
    return value is not None or view == flat_view(view.root)


def is_pointer(root: SSAValue) -> bool:
    """Whether a buffer is an argument of a Triton kernel, whose launcher does not give its size."""
    kernel = root.owner.parent_op() if isinstance(root.owner, Block) else None
    is_triton = kernel is not None and is_triton_kernel(kernel)
    return is_triton and not memref_type(root).has_static_shape()


def on_chip(value: SSAValue) -> bool:
    return memref_type(root_of(value)).memory_space == hivm.UB


def resolve_size(node: Node) -> Node:
    """A rewrite step that replaces a `?` of a memref by the size that it was given."""
    if isinstance(node, Size) and is_memref(node.value):
        return view_of(node.value).sizes[node.dim]
    return node


def view_of(value: SSAValue, scalars: Scalars | None = None) -> View:
    scalars = scalars or Scalars()
    chain: list[Operation] = []
    while isinstance(op := value.owner, VIEW_OPS):
        chain.append(op)
        value = op.operands[0]
    view = _root_view(value, scalars)
    for op in reversed(chain):
        view = _viewed(op, view, scalars)
    return view


def _viewed(op: Operation, source: View, scalars: Scalars) -> View:
    """The result of one of `VIEW_OPS`."""
    value = op.results[0]
    if isinstance(op, memref.SubviewOp | memref.ReinterpretCastOp):
        offsets = scalars.mixed(op.static_offsets, op.offsets)
        sizes = scalars.mixed(op.static_sizes, op.sizes)
        steps = scalars.mixed(op.static_strides, op.strides)
        if isinstance(op, memref.ReinterpretCastOp):
            return View(source.root, offsets[0], tuple(sizes), tuple(steps), value)
        kept = kept_dims(op.static_sizes.get_values(), memref_type(value).get_shape())
        strides = tuple(steps[dim] * source.strides[dim] for dim in kept)
        sizes = tuple(sizes[dim] for dim in kept)
        return View(source.root, source.address(offsets), sizes, strides, value)
    if isinstance(op, memref.CollapseShapeOp | memref.ExpandShapeOp):
        groups = [[dim.value.data for dim in group] for group in op.reassociation]
        if isinstance(op, memref.CollapseShapeOp):
            sizes = [product(source.sizes[dim] for dim in group) for group in groups]
            steps = [_collapsed_stride(source, group) for group in groups]
        else:
            sizes = scalars.mixed(op.static_output_shape, op.output_shape)
            steps = [
                stride * inner
                for stride, group in zip(source.strides, groups)
                for inner in dense_strides([sizes[dim] for dim in group])
            ] or [ONE] * len(sizes)
        return View(source.root, source.offset, tuple(sizes), tuple(steps), value)
    sizes = (
        new if new.constant is not None else old for old, new in zip(source.sizes, shape(value))
    )
    return replace(source, sizes=tuple(sizes), value=value)


def _collapsed_stride(source: View, dims: Sequence[int]) -> Index:
    """The stride of the innermost dim that is longer than 1. That may be known only at run time."""
    first, *rest = [dim for dim in dims if source.sizes[dim] is not ONE] or dims[-1:]
    step = source.strides[first]
    for size, stride in ((source.sizes[dim], source.strides[dim]) for dim in rest):
        is_inner = size.constant is not None or step is size * stride
        step = stride if is_inner else step + (stride - step) * minimum(size - 1, 1)
    return step


def _root_view(value: SSAValue, scalars: Scalars) -> View:
    op, type, sizes = value.owner, memref_type(value), shape(value)
    maker: Operation | None = op.parent_op() if isinstance(op, Block) else op
    made = memref.AllocOp | memref.GetGlobalOp | hivm.PointerCastOp | upstream.ToMemrefOp
    if not isinstance(maker, func.FuncOp | made):
        name = maker.name if maker else "a block"
        raise UnsupportedError(f"it uses a memref from '{name}', which could be any memory")
    if isinstance(op, memref.AllocOp):
        given = iter(op.dynamic_sizes)
        sizes = tuple(scalars.index(next(given)) if n.constant is None else n for n in sizes)
    if isinstance(type.layout, builtin.NoneAttr):
        return View(value, ZERO, sizes, dense_strides(sizes), value)
    if isinstance(type.layout, builtin.StridedLayoutAttr):
        layout = [type.layout.get_offset(), *type.layout.get_strides()]
        offset, *strides = [as_index(entry) for entry in layout if entry is not None] or [ZERO]
        if None not in layout:
            return View(value, offset, sizes, tuple(strides), value)
    raise UnsupportedError(f"the layout of {type} is not known: pass a dense memref and view it")
