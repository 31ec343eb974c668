"""On-chip buffers and views of them: Triton-Ascend's buffer language (docs/buffers.md)."""

from xdsl.ir import Dialect

from .alignment import View, Violation
from .ops import AllocOp, CopyOp, ToBufferOp, ToTensorOp
from .subview import SubviewOp, view_of
from .views import is_user_view

Buffer = Dialect("buffer", [AllocOp, SubviewOp, ToTensorOp, ToBufferOp, CopyOp])

__all__ = [
    "AllocOp",
    "Buffer",
    "CopyOp",
    "SubviewOp",
    "ToBufferOp",
    "ToTensorOp",
    "View",
    "Violation",
    "is_user_view",
    "view_of",
]
