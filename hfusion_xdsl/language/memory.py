"""The grid, and loads and stores through pointers, block pointers and tensor descriptors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from xdsl.dialects.builtin import UnitAttr

from hfusion_xdsl import convention
from hfusion_xdsl.dialects import tt

from . import dtypes
from .casts import cast, coerce
from .elementwise import minimum
from .shapes import broadcast_all, broadcast_to, reshape
from .tracing import checked, current, fail, on_whole_tensors, value_of
from .values import Operand, Shape, as_int, as_ints, as_operand, as_tensor, method, tensor

_LOAD_CACHES, _STORE_CACHES = (".ca", ".cg", ".cv"), (".wb", ".cg", ".cs", ".wt")
_EVICTIONS, _PADDINGS = ("evict_first", "evict_last"), ("zero", "nan")


def _of_grid(op: type[tt.GridOperation], axis: object) -> tensor:
    if not current().has_grid:
        fail("this kernel has no grid: launch it as kernel[grid](...)")
    if (axis := as_int(axis, "the axis")) not in range(3):
        fail(f"the axis of a grid is 0, 1 or 2, not {axis}")
    return tensor(value_of(op(axis)), dtypes.int32)


def program_id(axis: int) -> tensor:
    """The position of this program on an axis of the grid."""
    return _of_grid(tt.GetProgramIdOp, axis)


def num_programs(axis: int) -> tensor:
    """The length of the grid on an axis."""
    return _of_grid(tt.GetNumProgramsOp, axis)


def swizzle2d(i: Any, j: Any, size_i: Any, size_j: Any, size_g: Any) -> tuple[Any, Any]:
    """Where element `(i, j)` of a row-major grid goes if each `size_g` rows are column-major."""
    position, group = i * size_j + j, size_g * size_j
    first_row = position // group * size_g
    rows, within = minimum(size_i - first_row, size_g), position % group
    return first_row + within % rows, within // rows


def _option(name: str, value: object, choices: Sequence[str]) -> str | None:
    if not value:
        return None
    if value not in choices:
        fail(f"{name} is one of {', '.join(map(repr, choices))}, not {value!r}")
    return str(value).removeprefix(".")


def _hints(cache: object, caches: Sequence[str], eviction: object) -> dict[str, str]:
    return {
        "cache": _option("cache_modifier", cache, caches) or "none",
        "evict": _option("eviction_policy", eviction, _EVICTIONS) or "evict_normal",
    }


def as_pointer(value: object, user: str) -> tuple[tensor, dtypes.dtype]:
    """A pointer or a tensor of them, and what it points to. Booleans are reached as bytes."""
    if not isinstance(value, tensor) or not isinstance(type := value.dtype, dtypes.pointer_type):
        advice = ": launch the kernel as kernel[grid](...)" if on_whole_tensors() else ""
        fail(f"{user} needs a pointer, not {value!r}{advice}")
    if type.element_ty.is_bool():
        return cast(value, dtypes.pointer_type(dtypes.int8, const=type.const)), dtypes.int8
    return value, type.element_ty


def as_mask(value: object) -> tensor:
    """Booleans, or the bytes that a load of booleans gives."""
    if (mask := as_tensor(value)).dtype not in (dtypes.int1, dtypes.int8):
        fail(f"a mask must hold booleans, not {mask.dtype}")
    return cast(mask, dtypes.int1)


def _listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]  # pyright: ignore[reportUnknownArgumentType]


def _checked_dims(boundary_check: object, pointee: dtypes.dtype) -> list[int]:
    # As in Triton, a bare 0 checks nothing.
    dims = sorted(as_ints(_listed(boundary_check), "boundary_check")) if boundary_check else []
    if dims and not pointee.is_block():
        fail("boundary_check is for block pointers: use a mask")
    return dims


def load(
    pointer: tensor,
    mask: Operand | None = None,
    other: Operand | None = None,
    boundary_check: Sequence[int] = (),
    padding_option: str = "",
    cache_modifier: str = "",
    eviction_policy: str = "",
    volatile: bool = False,
    care_padding: bool = True,
) -> tensor:
    """What `pointer` points to, and `other` or 0 where `mask` is false. Booleans come as int8."""
    address, pointee = as_pointer(pointer, "tl.load")
    hints = _hints(cache_modifier, _LOAD_CACHES, eviction_policy)
    dims = _checked_dims(boundary_check, pointee)
    padding = _option("padding_option", padding_option, _PADDINGS) or ("zero" if dims else None)
    operands = [address]
    if pointee.is_block():
        if mask is not None or other is not None:
            fail("a block pointer takes boundary_check and padding_option, not mask or other")
    elif padding:
        fail("padding_option is for block pointers: use mask and other")
    elif mask is not None:
        operands.append(as_mask(mask))
        if other is not None or care_padding:
            operands.append(coerce(0 if other is None else other, pointee))
        if not address.shape and any(each.shape for each in operands):
            fail("this loads through one pointer, so the mask and `other` must be scalars")
        operands = broadcast_all(*operands)
    elif other is not None:
        fail("`other` needs a mask")
    op = tt.LoadOp(
        *(each.handle for each in operands),
        boundary_check=dims,
        padding=padding,
        is_volatile=bool(volatile),
        **hints,
    )
    if other is None and op.other is not None:
        op.attributes[convention.NO_OTHER] = UnitAttr()
    loaded = tensor(checked(op).results[0], pointee)
    loaded.holds_booleans = address is not pointer
    return loaded


@method()
def store(
    pointer: tensor,
    value: Operand,
    mask: Operand | None = None,
    boundary_check: Sequence[int] = (),
    cache_modifier: str = "",
    eviction_policy: str = "",
) -> None:
    """Write `value`, cast to the type that `pointer` points to, where `mask` is true."""
    address, pointee = as_pointer(pointer, "tl.store")
    if address.dtype.is_const():
        fail("cannot store through a pointer that is marked tl.const")
    shape, value = address.shape, as_operand(value)
    if isinstance(pointee, dtypes.block_type):
        shape, given = pointee.shape, as_tensor(value)
        if mask is not None:
            fail("a block pointer takes boundary_check, not a mask")
        if given.shape not in ((), shape) or given.dtype != pointee.scalar:
            fail(f"this block pointer takes a {pointee.scalar}{list(shape)}, not a {given}")
    operands = [coerce(value, pointee.scalar), *([] if mask is None else [as_mask(mask)])]
    for what, each in zip(("value", "mask"), operands):
        if len(each.shape) > len(shape):
            fail(f"the {what} has the shape {list(each.shape)}, but the pointers {list(shape)}")
    handles = [broadcast_to(each, shape).handle for each in operands]
    dims = _checked_dims(boundary_check, pointee)
    hints = _hints(cache_modifier, _STORE_CACHES, eviction_policy)
    checked(tt.StoreOp(address.handle, *handles, boundary_check=dims, **hints))


def _scalars(values: object, what: str, type: dtypes.dtype) -> list[tensor]:
    scalars = [as_operand(each) for each in _listed(values)]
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
    if not 1 <= len(block.shape) == len(_listed(shape)) == len(_listed(strides)) <= 5:
        fail("shape, strides and block_shape need one entry for each of 1 to 5 dims")
    if as_int(_listed(strides)[-1], "the last stride of a tensor descriptor") != 1:
        fail("the last stride of a tensor descriptor must be 1")
    if (row := block.shape[-1] * element.itemsize) < 16:
        fail(f"a row of the block of a tensor descriptor needs 16 bytes, but has {row}")
    sizes = tuple(coerce(as_operand(each), dtypes.int32) for each in _listed(shape))
    steps = tuple(_scalars(strides, "strides", dtypes.int64))
    return tensor_descriptor(base, sizes, steps, block, padding_option)


def load_tensor_descriptor(desc: tensor_descriptor, offsets: object) -> tensor:
    return desc.load(offsets)


def store_tensor_descriptor(desc: tensor_descriptor, offsets: object, value: tensor) -> None:
    desc.store(offsets, value)
