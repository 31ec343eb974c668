"""Checks the user's arrays against a signature."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ShapedType

from hfusion_xdsl.diagnostics import CompileError
from hfusion_xdsl.execution.common.rounding import to_float
from hfusion_xdsl.execution.engine.dtypes import BOOL, UNSIGNED, Array, DType, bits, is_float
from hfusion_xdsl.execution.engine.limits import Fault
from hfusion_xdsl.execution.engine.signature import Parameter, Signature
from hfusion_xdsl.execution.engine.values import show_shape

Inputs = Mapping[str, Any] | Sequence[Any]


def is_foreign(dtype: DType) -> bool:
    """Whether NumPy's files cannot name this type, so that it is stored as raw bits."""
    return is_float(dtype) and dtype.type not in (np.float16, np.float32, np.float64)


def storable(array: Array) -> Array:
    return bits(array) if is_foreign(array.dtype) else array


def checked_inputs(signature: Signature, given: Inputs) -> dict[str, Array]:
    """An array of the right type and shape for each input, by key. A name serves as a key."""
    keys, name = [parameter.key for parameter in signature.inputs], signature.name
    listed = ", ".join(keys) or "no inputs"
    if isinstance(given, np.ndarray):
        raise CompileError("the inputs are a list or a mapping, so put one array in a list")
    if not isinstance(given, Mapping):
        if len(given) != len(keys):
            message = f"@{name} takes {len(keys)} inputs, but {len(given)} were given"
            raise CompileError(message, signature.function)
        given = dict(zip(keys, given))
    arrays: dict[str, Array] = {}
    for parameter in signature.inputs:
        key = parameter.key if parameter.key in given else parameter.name
        try:
            if key not in given:
                raise Fault(f"is missing; @{name} takes {listed}")
            arrays[parameter.key] = _checked(parameter, given[key])
        except Fault as fault:
            message = f"{parameter.name} ({parameter.type}) {fault}"
            raise CompileError(message, signature.function) from None
    return arrays


def _checked(parameter: Parameter, value: Any) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:
        raise Fault("is not an array") from None
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    is_scalar = not isinstance(parameter.held_type, ShapedType)
    by_value = is_scalar or isinstance(value, list | tuple | int | float)
    array = _typed(array, parameter.dtype, by_value)
    want = parameter.shape
    fits = array.ndim == len(want) and all(w < 0 or w == n for n, w in zip(array.shape, want))
    if not fits and not parameter.is_pointer:
        raise Fault(f"needs shape {show_shape(want)}, but the array has {show_shape(array.shape)}")
    return array


def _typed(array: Array, dtype: DType, by_value: bool) -> Array:
    """The array as `dtype`. Only scalars and Python's own numbers are converted by value."""
    have = array.dtype
    if have == dtype:
        return array
    same_size = have.itemsize == dtype.itemsize
    is_raw = have.kind == "u" or (have.kind == "V" and not is_float(have) and not have.names)
    if same_size and (is_raw if is_foreign(dtype) else {have.kind, dtype.kind} == {"i", "u"}):
        return array.view(dtype)
    if have == BOOL and same_size and not is_float(dtype):
        return array.view(dtype)  # Triton passes a pointer to booleans as one to i8.
    if by_value and is_float(dtype) and (have.kind in "iub" or is_float(have)):
        with np.errstate(all="ignore"):
            return to_float(array, dtype)
    if by_value and not is_float(dtype) and (have.kind in "iub" or not array.size):
        width = 1 if dtype == BOOL else 8 * dtype.itemsize
        low = -(2 ** (width - 1)) if dtype.kind == "i" else 0
        if array.size and not low <= int(array.min()) <= int(array.max()) < 2**width:
            raise Fault(f"has a value that does not fit in {width} bits")
        return array.astype(dtype)
    wanted = f"{UNSIGNED[dtype.itemsize]} (the bits of {dtype})" if is_foreign(dtype) else dtype
    raise Fault(f"needs dtype {wanted}, but the array has {have}")
