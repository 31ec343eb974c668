"""Conversion of a tensor to another element type."""

import numpy as np

from hfusion_xdsl.execution.common.rounding import float_to_int, round_to_integral, to_float
from hfusion_xdsl.execution.engine.dtypes import (
    BOOL,
    SIGNED,
    UNSIGNED,
    Array,
    DType,
    bits,
    is_float,
)


def convert(
    x: Array,
    dtype: DType,
    mode: str,
    *,
    from_unsigned: bool = False,
    to_unsigned: bool = False,
    saturate: bool = False,
) -> Array:
    """What `hfusion.cast` gives."""
    if dtype == BOOL:
        return np.asarray(x != 0)
    overflows, to_unsigned = mode == "truncwithoverflow", to_unsigned or dtype.kind == "u"
    if not is_float(x.dtype):
        x = bits(x) if from_unsigned or x.dtype == BOOL else x
        if is_float(dtype):
            return to_float(x, dtype, "rint" if overflows else mode)
        if saturate:
            have = np.iinfo(x.dtype)
            want = np.iinfo((UNSIGNED if to_unsigned else SIGNED)[dtype.itemsize])
            x = np.clip(x, max(have.min, want.min), min(have.max, want.max))
        return np.asarray(x).astype(dtype)
    if x.dtype == dtype:
        return round_to_integral(x, "trunc" if overflows else mode)
    if is_float(dtype):
        return to_float(x, dtype, "rint" if overflows else mode)
    if overflows:
        return float_to_int(x, SIGNED[max(4, dtype.itemsize)]).astype(dtype)
    return float_to_int(round_to_integral(x, mode), dtype, unsigned=to_unsigned)
