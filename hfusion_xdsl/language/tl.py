"""`triton.language` (docs/language.md)."""

import builtins
import sys
from typing import NoReturn

from .casts import cast
from .constants import constexpr, constexpr_function
from .dtypes import (
    bfloat16,
    block_type,
    const,
    dtype,
    float8e4b8,
    float8e4b15,
    float8e4nv,
    float8e5,
    float8e5b16,
    float16,
    float32,
    float64,
    get_int_dtype,
    int1,
    int8,
    int16,
    int32,
    int64,
    pi32_t,
    pointer_type,
    uint8,
    uint16,
    uint32,
    uint64,
    void,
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
from .hints import (
    assume,
    debug_barrier,
    max_constancy,
    max_contiguous,
    multiple_of,
    static_assert,
    static_print,
)
from .loops import condition, range, static_range
from .memory import (
    advance,
    load,
    load_tensor_descriptor,
    make_block_ptr,
    make_tensor_descriptor,
    num_programs,
    program_id,
    store,
    store_tensor_descriptor,
    swizzle2d,
    tensor_descriptor,
)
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
from .operators import minus as sub
from .operators import plus as add
from .operators import times as mul
from .operators import where
from .reductions import argmax, argmin, max, min, softmax, sum
from .shapes import broadcast, broadcast_to, expand_dims, item, permute, ravel, reshape, trans
from .tracing import refusal as _refusal
from .values import as_tensor as to_tensor
from .values import tensor

__all__ = [
    "TRITON_MAX_TENSOR_NUMEL",
    "PropagateNan",
    "abs",
    "add",
    "advance",
    "arange",
    "argmax",
    "argmin",
    "assume",
    "bfloat16",
    "block_type",
    "broadcast",
    "broadcast_to",
    "cast",
    "cat",
    "cdiv",
    "ceil",
    "clamp",
    "condition",
    "const",
    "constexpr",
    "constexpr_function",
    "cos",
    "debug_barrier",
    "dtype",
    "erf",
    "exp",
    "exp2",
    "expand_dims",
    "flip",
    "float8e4b8",
    "float8e4b15",
    "float8e4nv",
    "float8e5",
    "float8e5b16",
    "float16",
    "float32",
    "float64",
    "floor",
    "fma",
    "full",
    "gather",
    "get_int_dtype",
    "inline_asm_elementwise",
    "int1",
    "int8",
    "int16",
    "int32",
    "int64",
    "interleave",
    "item",
    "join",
    "load",
    "load_tensor_descriptor",
    "log",
    "log2",
    "make_block_ptr",
    "make_tensor_descriptor",
    "map_elementwise",
    "math",
    "max",
    "max_constancy",
    "max_contiguous",
    "maximum",
    "min",
    "minimum",
    "mul",
    "multiple_of",
    "num_programs",
    "pad",
    "permute",
    "pi32_t",
    "pointer_type",
    "program_id",
    "range",
    "ravel",
    "reshape",
    "rsqrt",
    "sigmoid",
    "sin",
    "slice",
    "softmax",
    "split",
    "sqrt",
    "static_assert",
    "static_print",
    "static_range",
    "store",
    "store_tensor_descriptor",
    "sub",
    "sum",
    "swizzle2d",
    "tanh",
    "tensor",
    "tensor_descriptor",
    "to_tensor",
    "trans",
    "tuple",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "view",
    "void",
    "where",
    "zeros",
    "zeros_like",
]

math = sys.modules[__name__]
"""As in Triton, `tl.math.exp` is `tl.exp`."""

view = reshape
tuple, slice = builtins.tuple, builtins.slice
TRITON_MAX_TENSOR_NUMEL = 1 << 20

inline_asm_elementwise = _refusal(
    "tl.inline_asm_elementwise", "is inline assembly, which cannot be compiled or simulated here"
)
map_elementwise = _refusal("tl.map_elementwise", "has no lowering in Triton-Ascend")


def __getattr__(name: str) -> NoReturn:
    raise AttributeError(f"tl.{name} is unknown")
