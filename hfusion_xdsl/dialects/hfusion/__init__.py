"""The vendor's `hfusion` dialect: named tensor ops, above any detail of the machine."""

from xdsl.ir import Dialect

from hfusion_xdsl.dialects.hfusion import (
    attributes,
    computation,
    device,
    elementwise,
    memory,
    movement,
)
from hfusion_xdsl.dialects.hfusion.attributes import (
    AtomicKind,
    BinaryFn,
    CompareFn,
    RoundMode,
    TernaryFn,
    TypeFn,
    UnaryFn,
    UnsignedMode,
)
from hfusion_xdsl.dialects.hfusion.computation import ReduceWithIndexOp
from hfusion_xdsl.dialects.hfusion.elementwise import (
    BitcastOp,
    CastOp,
    CompareOp,
    ElemwiseBinaryOp,
    ElemwiseTernaryOp,
    ElemwiseUnaryOp,
    IsFiniteOp,
    IsInfOp,
    IsNanOp,
    LoadOp,
    SelectOp,
    StoreOp,
)
from hfusion_xdsl.dialects.hfusion.movement import (
    ALL_CHANNELS,
    ArangeOp,
    DeinterleaveOp,
    FlipOp,
    GatherOp,
    InterleaveOp,
)

__all__ = [
    "ALL_CHANNELS",
    "ArangeOp",
    "AtomicKind",
    "BinaryFn",
    "BitcastOp",
    "CastOp",
    "CompareFn",
    "CompareOp",
    "DeinterleaveOp",
    "ElemwiseBinaryOp",
    "ElemwiseTernaryOp",
    "ElemwiseUnaryOp",
    "FlipOp",
    "GatherOp",
    "HFusion",
    "InterleaveOp",
    "IsFiniteOp",
    "IsInfOp",
    "IsNanOp",
    "LoadOp",
    "ReduceWithIndexOp",
    "RoundMode",
    "SelectOp",
    "StoreOp",
    "TernaryFn",
    "TypeFn",
    "UnaryFn",
    "UnsignedMode",
]

HFusion = Dialect(
    "hfusion",
    [op for part in (movement, elementwise, computation, memory, device) for op in part.OPERATIONS],
    [*attributes.ATTRIBUTES],
)
