"""Triton-Ascend's hints, and its words for the cores."""

from contextlib import AbstractContextManager, nullcontext
from enum import Enum
from typing import NoReturn

from xdsl.dialects import arith, scf
from xdsl.dialects.builtin import ArrayAttr, BoolAttr, IntegerAttr, StringAttr, UnitAttr
from xdsl.ir import Attribute, Block

from hfusion_xdsl.dialects import annotation, tt

from . import dtypes, hints, loops
from .carrying import is_held
from .constants import plain
from .tracing import current, emit, fail, on_whole_tensors, refusal, value_of
from .values import Operand, as_ints, as_operand, constant, tensor

CUBE = "needs the cube core, and only the vector core is compiled for and simulated here"

CORE = Enum("CORE", "VECTOR CUBE CUBE_OR_VECTOR CUBE_AND_VECTOR")
MODE = Enum("MODE", "SIMD SIMT MIX")
PIPE = Enum("PIPE", "PIPE_S PIPE_V PIPE_M PIPE_MTE1 PIPE_MTE2 PIPE_MTE3 PIPE_ALL PIPE_FIX")
SYNC_IN_VF = Enum(
    "SYNC_IN_VF",
    "VV_ALL VST_VLD VLD_VST VST_VST VS_ALL VST_LD VLD_ST VST_ST SV_ALL ST_VLD LD_VST ST_VST",
)
IteratorType = Enum(
    "IteratorType",
    "Parallel Broadcast Transpose Reduction Interleave Deinterleave Inverse Pad Concat Gather "
    "Cumulative Opaque",
)
FixpipeDMAMode = Enum("FixpipeDMAMode", "NZ2DN NZ2ND NZ2NZ")
FixpipeDualDstMode = Enum("FixpipeDualDstMode", "NO_DUAL COLUMN_SPLIT ROW_SPLIT")
FixpipePreQuantMode = Enum("FixpipePreQuantMode", "NO_QUANT F322BF16 F322F16 S322I8")
FixpipePreReluMode = Enum("FixpipePreReluMode", "LEAKY_RELU NO_RELU NORMAL_RELU P_RELU")


def _attribute(value: object) -> Attribute:
    match value:
        case bool():
            return BoolAttr.from_bool(value)
        case _ if not isinstance(value, tensor) and not value:
            return UnitAttr()
        case int():
            return IntegerAttr(value, 32)
        case str():
            return StringAttr(value)
        case _:
            return ArrayAttr(IntegerAttr(each, 64) for each in as_ints([value], "a hint"))


def compile_hint(ptr: object, hint_name: str, hint_val: object = None) -> None:
    """Attach an attribute to a tensor or a buffer, for the vendor's back end."""
    if not isinstance(name := plain(hint_name), str):
        fail(f"the name of a hint must be a string, not {name!r}")
    if name == "bitwise_mask":
        fail("the hint 'bitwise_mask' changes what a mask means, and is not supported: use shifts")
    attributes = {name: _attribute(plain(hint_val))}
    if not is_held(ptr):
        as_operand(ptr)
    elif isinstance(ptr, tensor) and ptr.shape:
        emit(tt.AnnotationOp(ptr.handle, attributes))
    else:
        emit(annotation.MarkOp(ptr.handle, attributes))


def multibuffer(src: object, size: int) -> None:
    """Ask for double buffering, which the compiler here decides for itself."""
    if size != 2:
        fail(f"multibuffer takes the size 2, not {size}")
    compile_hint(src, "hivm.multi_buffer", 2)


class parallel(loops.range):
    """A `tl.range` whose iterations are independent."""

    def __init__(
        self,
        arg1: Operand,
        arg2: Operand | None = None,
        step: Operand | None = None,
        num_stages: int | None = None,
        loop_unroll_factor: int | None = None,
        bind_sub_block: bool = False,
    ):
        super().__init__(arg1, arg2, step, num_stages, loop_unroll_factor)


def scope(core_mode: str, **options: object) -> AbstractContextManager[None]:
    """For `with`: the core that a block of statements runs on."""
    if core_mode == "cube":
        fail(f'al.scope(core_mode="cube") {CUBE}')
    if core_mode != "vector":
        fail(f"core_mode is 'vector' or 'cube', not {core_mode!r}")
    return nullcontext()


def sub_vec_num() -> int:
    """How many vector cores stand beside each cube core, and may share a program."""
    return 2


def sub_vec_id() -> tensor:
    """Which of those vector cores this is. A kernel that asks runs once as each."""
    if on_whole_tensors():
        fail("this kernel has no grid: launch it as kernel[grid](...)")
    placeholder = value_of(arith.ConstantOp(IntegerAttr(0, 64)))
    current().sub_core_ids.append(placeholder)
    return tensor(placeholder, dtypes.int64)


def repeat_for_sub_cores() -> None:
    """If the kernel has called `sub_vec_id`, put all that is traced in a loop over its values."""
    if not (placeholders := current().sub_core_ids):
        return
    block, body = current().blocks[0], Block(arg_types=[dtypes.int64.ir])
    body.add_ops([*map(block.detach_op, list(block.ops)), scf.YieldOp()])
    for each in placeholders:
        each.replace_all_uses_with(body.args[0])
    current().shared.clear()  # What it holds has moved into the loop.
    start, end, step = (constant(n, dtypes.int64).handle for n in (0, sub_vec_num(), 1))
    emit(scf.ForOp(start, end, step, [], body))


def debug_barrier(sync_mode: SYNC_IN_VF) -> None:
    """Order accesses within a vector function. Every mode orders them all."""
    if not isinstance(sync_mode, SYNC_IN_VF):  # pyright: ignore[reportUnnecessaryIsInstance]
        fail(f"expected a member of al.SYNC_IN_VF, not {sync_mode!r}")
    hints.debug_barrier()


def sync_block_all(mode: str, event_id: int) -> NoReturn:
    """A barrier across cores."""
    if mode in ("all_vector", "all_sub_vector"):
        fail(f"sync_block_all({mode!r}) waits for other programs, which run in turn here")
    fail(f"sync_block_all({mode!r}) {CUBE}")


sync_block_set, sync_block_wait = refusal("sync_block_set", CUBE), refusal("sync_block_wait", CUBE)
