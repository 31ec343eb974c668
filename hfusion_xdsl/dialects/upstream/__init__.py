"""Ops of MLIR that xDSL lacks or restricts, under names of our own.

A plug-in cannot add to a dialect of xDSL's. So the reader turns `linalg.map` into `upstream.map`,
which stock `xdsl-opt` can print and read, and the writer turns it back.
"""

from collections.abc import Sequence

from xdsl.ir import Attribute, Dialect, Operation

from hfusion_xdsl.dialects.upstream import attributes, bufferization, linalg, shaped
from hfusion_xdsl.dialects.upstream.attributes import BinaryFn, TypeFn, UnaryFn
from hfusion_xdsl.dialects.upstream.bufferization import (
    MaterializeInDestinationOp,
    ToMemrefOp,
    ToTensorOp,
)
from hfusion_xdsl.dialects.upstream.forall import ForallOp, InParallelOp, ParallelInsertSliceOp
from hfusion_xdsl.dialects.upstream.linalg import (
    BinaryOperation,
    ElemwiseBinaryOp,
    ElemwiseUnaryOp,
    UnaryOperation,
)
from hfusion_xdsl.dialects.upstream.math import (
    ClampFOp,
    ClassifyOperation,
    IsFiniteOp,
    IsInfOp,
    IsNaNOp,
    IsNormalOp,
)
from hfusion_xdsl.dialects.upstream.names import ARITHMETIC, by_vendor_name
from hfusion_xdsl.dialects.upstream.payload import MapOp, ReduceOp
from hfusion_xdsl.dialects.upstream.scalar import (
    AffineMaxOp,
    AssumeOp,
    IndexCastUIOp,
    RemFOp,
    is_sign_cast,
)
from hfusion_xdsl.dialects.upstream.shaped import TransposeOp

__all__ = [
    "BY_VENDOR_NAME",
    "VENDOR_NAMES",
    "AffineMaxOp",
    "AssumeOp",
    "BinaryFn",
    "BinaryOperation",
    "ClampFOp",
    "ClassifyOperation",
    "ElemwiseBinaryOp",
    "ElemwiseUnaryOp",
    "ForallOp",
    "InParallelOp",
    "IndexCastUIOp",
    "IsFiniteOp",
    "IsInfOp",
    "IsNaNOp",
    "IsNormalOp",
    "MapOp",
    "MaterializeInDestinationOp",
    "ParallelInsertSliceOp",
    "ReduceOp",
    "RemFOp",
    "ToMemrefOp",
    "ToTensorOp",
    "TransposeOp",
    "TypeFn",
    "UnaryFn",
    "UnaryOperation",
    "Upstream",
    "is_sign_cast",
]

_BY_DIALECT: dict[str, Sequence[type[Operation]]] = {
    "affine": [AffineMaxOp],
    "arith": ARITHMETIC["arith"],
    "bufferization": bufferization.OPERATIONS,
    "linalg": [*linalg.OPERATIONS, MapOp, ReduceOp],
    "llvm": [AssumeOp],
    "math": ARITHMETIC["math"],
    "memref": [shaped.ReshapeOp, shaped.AssumeAlignmentOp, TransposeOp],
    "scf": [ForallOp, InParallelOp],
    "tensor": [shaped.BitcastOp, shaped.GenerateOp, ParallelInsertSliceOp],
    "vector": [shaped.ShapeCastOp, shaped.ConstantMaskOp],
}
_OPERATIONS = [op for ops in _BY_DIALECT.values() for op in ops]

VENDOR_NAMES: dict[type[Operation] | type[Attribute], str] = {
    cls: name
    for classes in (_BY_DIALECT, {"linalg": attributes.ATTRIBUTES})
    for name, cls in by_vendor_name(classes).items()
}
"""The name in MLIR of each op and attribute here."""

BY_VENDOR_NAME: dict[str, type[Operation]] = by_vendor_name(_BY_DIALECT) | {
    "bufferization.to_buffer": ToMemrefOp
}
"""The op that each name in MLIR is read as."""

Upstream = Dialect("upstream", _OPERATIONS, [*attributes.ATTRIBUTES])
