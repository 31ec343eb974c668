"""Triton-Ascend's extensions, `triton.language.extra.cann.extension` (docs/library.md)."""

from typing import TypeVar

from hfusion_xdsl.dialects.buffer import CopyOp
from hfusion_xdsl.dialects.hivm import AddressSpace as ascend_address_space

from . import libdevice, movement, scans
from .bl import as_buffer, buffer
from .casts import cast
from .cores import (
    CORE,
    CUBE,
    MODE,
    PIPE,
    SYNC_IN_VF,
    FixpipeDMAMode,
    FixpipeDualDstMode,
    FixpipePreQuantMode,
    FixpipePreReluMode,
    IteratorType,
    compile_hint,
    debug_barrier,
    multibuffer,
    parallel,
    scope,
    sub_vec_id,
    sub_vec_num,
    sync_block_all,
    sync_block_set,
    sync_block_wait,
)
from .indexing import gather_out_to_ub, index_put, index_select_simd, scatter_ub_to_out
from .slicing import extract_slice, get_element, insert_slice
from .tracing import checked, refusal
from .values import Operand, tensor

__all__ = [
    "CORE",
    "MODE",
    "PIPE",
    "SYNC_IN_VF",
    "FixpipeDMAMode",
    "FixpipeDualDstMode",
    "FixpipePreQuantMode",
    "FixpipePreReluMode",
    "IteratorType",
    "ascend_address_space",
    "atan2",
    "cast",
    "compile_hint",
    "copy",
    "copy_from_ub_to_l1",
    "custom",
    "debug_barrier",
    "extract_slice",
    "finitef",
    "fixpipe",
    "flip",
    "gather",
    "gather_out_to_ub",
    "get_element",
    "index_put",
    "index_select_simd",
    "insert_slice",
    "isfinited",
    "multibuffer",
    "parallel",
    "register_custom_op",
    "scatter_ub_to_out",
    "scope",
    "sort",
    "sub_vec_id",
    "sub_vec_num",
    "sync_block_all",
    "sync_block_set",
    "sync_block_wait",
]

_Class = TypeVar("_Class")

atan2, finitef, isfinited = map(libdevice.FUNCTIONS.__getitem__, ("atan2", "finitef", "isfinited"))
flip, gather = movement.flip, movement.gather
fixpipe = refusal("al.fixpipe", CUBE)
copy_from_ub_to_l1 = refusal("al.copy_from_ub_to_l1", CUBE)
custom = refusal(
    "al.custom", "calls code that only the vendor's back end has: for an op of your own use call_op"
)


def register_custom_op(op: _Class) -> _Class:
    """Accepted, so that a module which declares a custom op can be imported."""
    return op


def copy(src: buffer, dst: buffer) -> None:
    """Copy one buffer or view into another of the same shape and type."""
    checked(CopyOp(as_buffer(src).handle, as_buffer(dst).handle))


def sort(ptr: Operand, dim: int = -1, descending: bool = False) -> tensor:
    """`tl.sort`."""
    return scans.sort(ptr, dim, descending)
