"""Block pointers, and tensor descriptors, which are traced as block pointers."""

from typing import NamedTuple

from hfusion_xdsl.dialects import tt

from . import dtypes
from .casts import cast, coerce
from .memory import as_pointer, listed, load, store
from .shapes import reshape
from .tracing import checked, fail
from .values import Shape, as_int, as_ints, as_operand, method, tensor


def _scalars(values: object, what: str, type: dtypes.dtype) -> list[tensor]:
    scalars = [as_operand(each) for each in listed(values)]
    for each in scalars:
        if not isinstance(each, tensor):
            if as_int(each, f"each of the {what}") not in dtypes.value_range(type):
                fail(f"{each} is among the {what}, which are {type}")
        elif each.numel != 1 or not each.dtype.is_int():
            fail(f"each of the {what} must be an integer scalar, not a {each}")
        elif each.dtype.primitive_bitwidth > type.primitive_bitwidth:
            fail(f"the {what} are {type}, not {each.dtype}: use .to(tl.{type})")
    return [reshape(coerce(each, type)) for each in scalars]


def make_block_ptr(
    base: tensor,
    shape: object,
    strides: object,
    offsets: object,
    block_shape: object,
    order: object,
) -> tensor:
    """A window of `block_shape`, at `offsets` in the array that `shape` and `strides` describe."""
    base, element = as_pointer(base, "tl.make_block_ptr")
    if base.shape or element.is_block():
        fail(f"the base of a block pointer is one plain pointer, not a {base}")
    lists = (
        _scalars(shape, "sizes", dtypes.int64),
        _scalars(strides, "strides", dtypes.int64),
        _scalars(offsets, "offsets", dtypes.int32),
    )
    sizes, dims = as_ints([block_shape], "block_shape"), as_ints([order], "order")
    if any(len(each) != len(sizes) for each in (*lists, dims)):
        fail("shape, strides, offsets, block_shape and order need one entry for each dim")
    extents, steps, starts = ([each.handle for each in scalars] for scalars in lists)
    op = checked(tt.MakeTensorPtrOp(base.handle, extents, steps, starts, sizes, dims))
    return tensor(op.results[0], dtypes.pointer_type(dtypes.block_type(element, sizes)))


@method()
def advance(base: tensor, offsets: object) -> tensor:
    """A block pointer like `base`, moved by `offsets`. `base` itself stays where it is."""
    base, _ = as_pointer(base, "tl.advance")
    steps = [each.handle for each in _scalars(offsets, "offsets", dtypes.int32)]
    return tensor(checked(tt.AdvanceOp(base.handle, steps)).results[0], base.dtype)


class tensor_descriptor(NamedTuple):
    """An array in global memory. Each access makes a block pointer that checks every dim."""

    base: tensor
    shape: tuple[tensor, ...]
    strides: tuple[tensor, ...]
    block_type: dtypes.block_type
    padding: str

    @property
    def block_shape(self) -> Shape:
        return self.block_type.shape

    @property
    def dtype(self) -> dtypes.dtype:
        return self.block_type.scalar

    def _window(self, offsets: object) -> tuple[tensor, list[int]]:
        dims, sizes = list(range(len(self.shape))), self.block_shape
        return make_block_ptr(self.base, self.shape, self.strides, offsets, sizes, dims[::-1]), dims

    def load(self, offsets: object) -> tensor:
        window, dims = self._window(offsets)
        return load(window, boundary_check=dims, padding_option=self.padding)

    def store(self, offsets: object, value: tensor) -> None:
        window, dims = self._window(offsets)
        store(window, cast(value, self.dtype), boundary_check=dims)


def make_tensor_descriptor(
    base: tensor, shape: object, strides: object, block_shape: object, padding_option: str = "zero"
) -> tensor_descriptor:
    """An array that is read and written in blocks. Its last dim is contiguous."""
    base, element = as_pointer(base, "tl.make_tensor_descriptor")
    block = dtypes.block_type(element, as_ints([block_shape], "block_shape"))
    if not 1 <= len(block.shape) == len(listed(shape)) == len(listed(strides)) <= 5:
        fail("shape, strides and block_shape need one entry for each of 1 to 5 dims")
    if as_int(listed(strides)[-1], "the last stride of a tensor descriptor") != 1:
        fail("the last stride of a tensor descriptor must be 1")
    if (row := block.shape[-1] * element.itemsize) < 16:
        fail(f"a row of the block of a tensor descriptor needs 16 bytes, but has {row}")
    sizes = tuple(coerce(as_operand(each), dtypes.int32) for each in listed(shape))
    steps = tuple(_scalars(strides, "strides", dtypes.int64))
    return tensor_descriptor(base, sizes, steps, block, padding_option)


def load_tensor_descriptor(desc: tensor_descriptor, offsets: object) -> tensor:
    return desc.load(offsets)


def store_tensor_descriptor(desc: tensor_descriptor, offsets: object, value: tensor) -> None:
    desc.store(offsets, value)
