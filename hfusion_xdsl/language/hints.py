"""Promises to the compiler, barriers, and checks at compile time."""

from typing import Any

from xdsl.dialects import gpu
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, TensorType, i32
from xdsl.ir import OpResult

from hfusion_xdsl.dialects import upstream

from . import dtypes
from .casts import cast
from .shapes import reshape
from .tracing import emit, fail
from .values import Operand, as_ints, as_tensor, tensor


def _hint(input: Any, values: object, name: str, attribute: str) -> Any:
    numbers = as_ints([values], f"the values of tl.{name}")
    if not isinstance(input, tensor):
        return input
    if len(numbers) != max(len(input.shape), 1):
        fail(f"tl.{name} needs one value for each dim of {input}, but has {len(numbers)}")
    if isinstance(input.handle, OpResult):
        listed = DenseIntOrFPElementsAttr.from_list(TensorType(i32, [len(numbers)]), numbers)
        input.handle.op.attributes[f"tt.{attribute}"] = listed
    return input


def multiple_of(input: Any, values: object) -> Any:
    """`input`, with the promise that each run of consecutive values starts at such a multiple."""
    return _hint(input, values, "multiple_of", "divisibility")


def max_contiguous(input: Any, values: object) -> Any:
    """`input`, with the promise that each group of so many values is consecutive."""
    return _hint(input, values, "max_contiguous", "contiguity")


def max_constancy(input: Any, values: object) -> Any:
    """`input`, with the promise that each group of so many values is equal."""
    return _hint(input, values, "max_constancy", "constancy")


def assume(cond: Operand) -> None:
    """Promise that a scalar condition holds."""
    if (holds := as_tensor(cond)).numel != 1:
        fail(f"tl.assume needs a scalar, not a {holds}")
    emit(upstream.AssumeOp(cast(reshape(holds), dtypes.int1).handle))


def debug_barrier() -> None:
    """Finish this program's earlier accesses before its later ones."""
    emit(gpu.BarrierOp())


def static_assert(cond: object, msg: str = "") -> None:
    """Refuse to compile unless the constant `cond` is true."""
    if isinstance(cond, tensor):
        fail(f"tl.static_assert needs a constant, not a runtime {cond}: use tl.device_assert")
    if not cond:
        fail(f"static assertion failed: {msg}" if msg else "static assertion failed")


def static_print(*values: object, **options: Any) -> None:
    """Python's `print`, while the kernel is traced. A tensor shows as its type."""
    print(*values, **options)
