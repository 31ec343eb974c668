"""Triton-Ascend's extensions: address spaces, copies between buffers, and slices."""

from hfusion_xdsl.dialects.buffer import CopyOp
from hfusion_xdsl.dialects.hivm import AddressSpace as ascend_address_space

from .bl import as_buffer, buffer
from .movement import flip
from .slicing import extract_slice, insert_slice
from .tracing import checked

__all__ = ["ascend_address_space", "copy", "extract_slice", "flip", "insert_slice"]


def copy(src: buffer, dst: buffer) -> None:
    """Copy one buffer or view into another of the same shape and type."""
    checked(CopyOp(as_buffer(src).handle, as_buffer(dst).handle))
