"""Makes torch's CPU stand in for an NPU. This is the one module that patches another package.

Every tensor is a CPU tensor. Those that a device would hold are told apart by their storage, so
that a move to or from the NPU makes a copy, and a move that stays on one side does not.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any, cast
from weakref import WeakSet

from ..runtime.arrays import EXPOSED
from .packages import build_package, replace_package
from .torch_npu import device_api, package_tree

torch: Any = import_module("torch")
_defaults: Any = import_module("torch.utils._device")

NPU, _HOST = torch.device("cpu"), torch.device("cpu")
"""They are equal, so that tensors of both sides mix. Only `is` tells them apart."""

_SPELLING = re.compile(r"npu(:\d+)?")
_resident: WeakSet[Any] = WeakSet()
"""The storages that are on the NPU."""


def _side(device: object) -> Any:
    """`NPU` or `_HOST`, if that is what an argument names. A bare number is an NPU's index."""
    if device is NPU or type(device) is int:
        return NPU
    if isinstance(device, torch.Tensor):
        return NPU if _is_resident(device) else _side(cast(Any, device).device)
    if isinstance(device, str) and _SPELLING.fullmatch(device):
        return NPU
    is_host = isinstance(device, str | torch.device) and str(cast(Any, device)) in ("cpu", "cpu:0")
    return _HOST if is_host else None


def _storages(value: object) -> Iterator[Any]:
    if isinstance(value, tuple | list):
        for each in cast(list[object], value):
            yield from _storages(each)
    elif isinstance(value, torch.Tensor):
        try:
            yield cast(Any, value).untyped_storage()
        except RuntimeError:  # It is sparse, or otherwise has none.
            return


def _is_resident(tensor: object) -> bool:
    return any(storage in _resident for storage in _storages(tensor))


def _placed(result: Any, side: Any) -> Any:
    if side is NPU:
        _resident.update(_storages(result))
    return result


def _moved(tensor: Any, converted: Any, side: Any) -> Any:
    """What a conversion gave, or a copy of it if it shares memory across the two sides."""
    if side is None:
        return _placed(converted, _side(tensor))
    if side is not _side(tensor) and list(_storages(converted)) == list(_storages(tensor)):
        converted = converted.clone()
    return _placed(converted, side)


def _to(func: Any, tensor: Any, /, *args: Any, **kwargs: Any) -> Any:
    side = _side(kwargs.get("device", args[0] if args else None))
    if side is not None and "device" in kwargs:
        kwargs["device"] = side
    elif side is not None and not isinstance(args[0], torch.Tensor):
        args = (side, *args[1:])
    return _moved(tensor, func(tensor, *args, **kwargs), side)


def _cpu(func: Any, tensor: Any, *args: Any, **kwargs: Any) -> Any:
    return _moved(tensor, func(tensor, *args, **kwargs), _HOST)


def _pinned(func: Any, tensor: Any, device: object = None) -> Any:
    return tensor.clone()


def _device(func: Any, *args: Any, **kwargs: Any) -> Any:
    named = args[0] if args else kwargs.get("type", kwargs.get("device"))
    return NPU if _side(named) is NPU else func(*args, **kwargs)


def _device_of(func: Any, tensor: Any) -> Any:
    return NPU if _is_resident(tensor) else func(tensor)


def _data_ptr(func: Any, tensor: Any) -> Any:
    EXPOSED.update(_storages(tensor))
    return func(tensor)


def _parse_to(func: Any, *args: Any, **kwargs: Any) -> Any:
    """How `Module.to` reads its arguments."""
    if _side(kwargs.get("device", args[0] if args else None)) is not NPU:
        return func(*args, **kwargs)
    if "device" in kwargs:
        kwargs["device"] = NPU
    elif not isinstance(args[0], torch.Tensor):
        args = (NPU, *args[1:])
    return NPU, *func(*args, **kwargs)[1:]


def _as_tensor(func: Any, data: Any, *args: Any, **kwargs: Any) -> Any:
    """It would share the memory of an array on the host."""
    if (side := _side(kwargs.get("device"))) is None:
        return func(data, *args, **kwargs)
    result = func(data, *args, **kwargs | {"device": side})
    return result if (side is NPU) == _is_resident(data) else _placed(result.clone(), side)


def _other(func: Any, /, *args: Any, **kwargs: Any) -> Any:
    """New storage is on the side that `device=` names, or else on the NPU if any operand is."""
    if (side := _side(kwargs.get("device"))) is not None:
        kwargs["device"] = side
    if "pin_memory" in kwargs:
        kwargs["pin_memory"] = False
    given = list(_storages((*args, *kwargs.values())))
    if side is None and not given and _defaults.CURRENT_DEVICE is NPU:
        side = NPU
    result = func(*args, **kwargs)
    if side is NPU or (side is None and any(storage in _resident for storage in given)):
        _resident.update(storage for storage in _storages(result) if storage not in given)
    return result


_HANDLERS: dict[Any, Callable[..., Any]] = {
    torch.Tensor.to: _to,
    torch.Tensor.cpu: _cpu,
    torch.Tensor.pin_memory: _pinned,
    torch.Tensor.device.__get__: _device_of,
    torch.Tensor.data_ptr: _data_ptr,
    torch.device: _device,
    torch.as_tensor: _as_tensor,
    torch.asarray: _as_tensor,
    torch._C._nn._parse_to: _parse_to,
}


def _runs_user_code(func: Any) -> bool:
    """A custom `backward` or operator, which may name the NPU too."""
    is_operator = isinstance(func, torch._ops.OpOverload | torch._ops.OpOverloadPacket)
    return is_operator or func in (
        torch.Tensor.backward,
        torch.autograd.backward,
        torch.autograd.grad,
    )


class _Redirect(torch.overrides.TorchFunctionMode):
    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        def with_mode_on(*args: Any, **kwargs: Any) -> Any:
            with self:  # It is off while it handles a call.
                return torch.overrides.redispatch_function(func, types, args, kwargs)

        stays_on = _runs_user_code(func) and hasattr(torch.overrides, "redispatch_function")
        handler = _HANDLERS.get(func, _other)
        return handler(with_mode_on if stays_on else func, *args, **kwargs or {})


def _tensor_npu(self: Any, device: object = None, non_blocking: bool = False, **kwargs: Any) -> Any:
    with torch._C.DisableTorchFunction():
        return _to(torch.Tensor.to, self, NPU, **kwargs)


def _module_npu(self: Any, device: object = None) -> Any:
    return self._apply(_tensor_npu)


_TorchGenerator = torch.Generator


class _AnyGenerator(_TorchGenerator.__class__):
    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, _TorchGenerator)


class Generator(_TorchGenerator, metaclass=_AnyGenerator):
    """No mode hears of this constructor, so a class that makes the real thing takes its name."""

    def __new__(cls, device: object = "cpu") -> Any:
        return _TorchGenerator(_side(device) or device)


def _get_rng_state(device: object = None) -> Any:
    return torch.get_rng_state()


def _set_rng_state(state: Any, device: object = None) -> None:
    torch.set_rng_state(state)


def _autocast(enabled: bool = True, dtype: Any = None, cache_enabled: bool = True) -> Any:
    return torch.autocast("npu", dtype, enabled, cache_enabled)


def _accept_npu_in_amp() -> None:
    """These take a type of device by its name, and no mode hears of them either."""
    start = torch.autocast.__init__

    def autocast(self: Any, device_type: str, dtype: Any = None, *args: Any, **kwargs: Any) -> None:
        if device_type == "npu":
            device_type, dtype = "cpu", dtype or torch.float16
        start(self, device_type, dtype, *args, **kwargs)

    def decorator(real: Any, *args: Any, device_type: str, **kwargs: Any) -> Any:
        return real(*args, device_type="cpu" if device_type == "npu" else device_type, **kwargs)

    torch.autocast.__init__ = autocast
    torch.amp.custom_fwd = partial(decorator, torch.amp.custom_fwd)
    torch.amp.custom_bwd = partial(decorator, torch.amp.custom_bwd)


def install() -> None:
    """Add `torch.npu`, `torch_npu`, `.npu()`, and the device "npu" for this thread."""
    api = device_api() | {
        "manual_seed": torch.manual_seed,
        "manual_seed_all": torch.manual_seed,
        "initial_seed": torch.initial_seed,
        "get_rng_state": _get_rng_state,
        "set_rng_state": _set_rng_state,
        "default_generators": (torch.default_generator,),
    }
    amp = {
        "autocast": _autocast,
        "custom_fwd": partial(torch.amp.custom_fwd, device_type="cpu"),
        "custom_bwd": partial(torch.amp.custom_bwd, device_type="cpu"),
    }
    modules: dict[str, ModuleType] = build_package("torch_npu", package_tree(api, amp))
    replace_package("torch_npu", modules)
    torch.npu = modules["torch_npu.npu"]
    replace_package("torch.npu", {"torch.npu": torch.npu, "torch.npu.amp": torch.npu.amp})
    torch.Tensor.npu, torch.Tensor.is_npu = _tensor_npu, property(_is_resident)
    torch.nn.Module.npu, torch.Generator = _module_npu, Generator
    _accept_npu_in_amp()
    _Redirect().__enter__()
