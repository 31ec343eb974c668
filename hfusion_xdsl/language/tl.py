"""The part of `triton.language` that works on tensors (docs/language.md)."""

import sys
from typing import NoReturn

from .casts import cast
from .constants import constexpr
from .dtypes import (
    bfloat16,
    dtype,
    float8e4nv,
    float8e5,
    float16,
    float32,
    int1,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
)
from .elementwise import (
    PropagateNan,
    abs,
    cdiv,
    ceil,
    clamp,
    cos,
    erf,
    exp,
    exp2,
    floor,
    fma,
    log,
    log2,
    maximum,
    minimum,
    rsqrt,
    sigmoid,
    sin,
    sqrt,
    tanh,
)
from .loops import range, static_range
from .movement import (
    arange,
    cat,
    flip,
    full,
    gather,
    interleave,
    join,
    pad,
    split,
    zeros,
    zeros_like,
)
from .operators import where
from .reductions import argmax, argmin, max, min, softmax, sum
from .shapes import broadcast, broadcast_to, expand_dims, permute, ravel, reshape, trans
from .tracing import NO_POINTERS
from .tracing import fail as _fail
from .values import tensor

__all__ = [
    "PropagateNan",
    "abs",
    "arange",
    "argmax",
    "argmin",
    "bfloat16",
    "broadcast",
    "broadcast_to",
    "cast",
    "cat",
    "cdiv",
    "ceil",
    "clamp",
    "constexpr",
    "cos",
    "dtype",
    "erf",
    "exp",
    "exp2",
    "expand_dims",
    "flip",
    "float8e4nv",
    "float8e5",
    "float16",
    "float32",
    "floor",
    "fma",
    "full",
    "gather",
    "int1",
    "int8",
    "int16",
    "int32",
    "int64",
    "interleave",
    "join",
    "log",
    "log2",
    "math",
    "max",
    "maximum",
    "min",
    "minimum",
    "pad",
    "permute",
    "range",
    "ravel",
    "reshape",
    "rsqrt",
    "sigmoid",
    "sin",
    "softmax",
    "split",
    "sqrt",
    "static_assert",
    "static_print",
    "static_range",
    "sum",
    "tanh",
    "tensor",
    "trans",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "view",
    "where",
    "zeros",
    "zeros_like",
]

_POINTER_NAMES = ("load", "store", "program_id", "num_programs", "make_block_ptr", "advance")

math = sys.modules[__name__]
"""As in Triton, `tl.math.exp` is `tl.exp`."""

view = reshape
static_print = print


def static_assert(cond: object, msg: str = "") -> None:
    """Refuse to compile unless the constant `cond` is true."""
    if not cond:
        _fail(f"static assertion failed: {msg}" if msg else "static assertion failed")


def __getattr__(name: str) -> NoReturn:
    if name in _POINTER_NAMES or name.startswith("atomic_"):
        _fail(f"tl.{name}: {NO_POINTERS}")
    raise AttributeError(f"tl.{name} is not supported")
