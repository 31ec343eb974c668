"""Loads and stores."""

from collections.abc import Sequence

from xdsl.dialects.builtin import UnitAttr

from hfusion_xdsl import convention
from hfusion_xdsl.dialects import tt

from . import dtypes
from .casts import cast, coerce
from .shapes import broadcast_all, broadcast_to
from .tracing import checked, fail, on_whole_tensors
from .values import Operand, as_choice, as_ints, as_operand, as_tensor, method, tensor

_LOAD_CACHES, _STORE_CACHES = (".ca", ".cg", ".cv"), (".wb", ".cg", ".cs", ".wt")
_EVICTIONS, _PADDINGS = ("evict_first", "evict_last"), ("zero", "nan")


def _option(name: str, value: object, choices: Sequence[str]) -> str | None:
    return as_choice(value, name, choices).removeprefix(".") if value else None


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


def as_writable(value: object, user: str) -> tuple[tensor, dtypes.dtype]:
    address, pointee = as_pointer(value, user)
    if address.dtype.is_const():
        fail("cannot store through a pointer that is marked tl.const")
    return address, pointee


def as_mask(value: object) -> tensor:
    """Booleans, or the bytes that a load of booleans gives."""
    if (mask := as_tensor(value)).dtype not in (dtypes.int1, dtypes.int8):
        fail(f"a mask must hold booleans, not {mask.dtype}")
    return cast(mask, dtypes.int1)


def listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) else [value]  # pyright: ignore[reportUnknownArgumentType]


def _checked_dims(boundary_check: object, pointee: dtypes.dtype) -> list[int]:
    # As in Triton, a bare 0 checks nothing.
    dims = sorted(as_ints(listed(boundary_check), "boundary_check")) if boundary_check else []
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
    address, pointee = as_writable(pointer, "tl.store")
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
