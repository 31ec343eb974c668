"""The buffer language: on-chip memory, and views of it that copy nothing."""

from xdsl.dialects.builtin import MemRefType, NoneAttr
from xdsl.ir import SSAValue
from xdsl.utils.hints import isa

from hfusion_xdsl.dialects import buffer as ops
from hfusion_xdsl.dialects.buffer.subview import view_on
from hfusion_xdsl.dialects.hivm import AddressSpace, AddressSpaceAttr, address_space

from . import dtypes, values
from .casts import to_index
from .cores import CUBE
from .tracing import checked, fail, value_of
from .values import Shape, as_block, as_list, as_offset, as_shape, as_tensor

__all__ = ["alloc", "buffer", "subview", "to_buffer", "to_tensor"]


class buffer:
    """A buffer, or a view of one."""

    def __init__(self, handle: SSAValue, dtype: dtypes.dtype):
        assert isa(handle.type, MemRefType)
        self.handle = handle
        self.dtype = dtype
        self.shape: Shape = handle.type.get_shape()
        self.space = address_space(handle.type)

    def __repr__(self) -> str:
        return f"buffer of {self.dtype}{list(self.shape)}"

    def subview(self, offsets: object, sizes: object, strides: object) -> "buffer":
        return subview(self, offsets, sizes, strides)

    def to_tensor(self, writable: bool = True, target_shape: object = None) -> values.tensor:
        return to_tensor(self, writable, target_shape)


def as_buffer(value: object) -> buffer:
    if not isinstance(value, buffer):
        fail(f"expected a buffer, from bl.alloc or bl.to_buffer, not {value!r}")
    return value


def _buffer_type(dtype: dtypes.dtype, shape: Shape, space: object) -> MemRefType:
    if space is not None and not isinstance(space, AddressSpace):
        fail(f"expected an address space such as al.ascend_address_space.UB, not {space!r}")
    memory_space = NoneAttr() if space is None else AddressSpaceAttr(space)
    return MemRefType(dtype.ir, shape, memory_space=memory_space)


def alloc(
    etype: dtypes.dtype,
    shape: object,
    address_space: AddressSpace | None = None,
    is_mem_unique: bool = False,
) -> buffer:
    """A new buffer, whose contents are undefined."""
    etype, sizes = dtypes.as_dtype(etype), as_shape(shape)
    if not sizes:
        fail("a buffer needs at least one dim")
    op = checked(ops.AllocOp(_buffer_type(etype, sizes, address_space), is_mem_unique))
    op.results[0].name_hint = "alloc"
    return buffer(op.results[0], etype)


def subview(src: buffer, offsets: object, sizes: object, strides: object) -> buffer:
    """A window on `src` that obeys the subview rules. Offsets may be runtime values."""
    src = as_buffer(src)
    starts, lengths, steps = (
        [as_offset(entry, f"each of the {name}") for entry in as_list(listed, name)]
        for name, listed in (("offsets", offsets), ("sizes", sizes), ("strides", strides))
    )
    lists = [[n if isinstance(n, int) else n.handle for n in ns] for ns in (starts, lengths, steps)]
    view = view_on(src.handle, *lists)
    if (violation := view.violation()) is not None:
        fail(str(violation))
    # Triton passes even constant offsets as operands, and makes all the constants first.
    indices = [to_index(scalar) for scalar in [as_tensor(start) for start in starts]]
    result = value_of(ops.SubviewOp(src.handle, indices, as_shape(view.sizes)))
    result.name_hint = "subview"
    return buffer(result, src.dtype)


def to_tensor(memref: buffer, writable: bool = True, target_shape: object = None) -> values.tensor:
    """What the buffer holds now. Later writes to it do not change the tensor."""
    if target_shape:
        fail(f"target_shape converts between layouts of matrices, which {CUBE}")
    source = as_buffer(memref)
    return values.tensor(value_of(ops.ToTensorOp(source.handle, writable)), source.dtype)


def to_buffer(
    tensor: values.tensor, space: AddressSpace | None = None, bind_buffer: buffer | None = None
) -> buffer:
    """A new buffer that holds `tensor`, or `bind_buffer` once `tensor` is written into it."""
    x = as_block(tensor, "bl.to_buffer")
    if bind_buffer is None:
        op = ops.ToBufferOp(x.handle, _buffer_type(x.dtype, x.shape, space))
        return buffer(value_of(op), x.dtype)
    checked(ops.ToBufferOp(x.handle, as_buffer(bind_buffer).handle))
    return bind_buffer
