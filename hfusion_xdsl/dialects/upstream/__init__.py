"""Ops of MLIR 19 that xDSL lacks or restricts, under names of our own.

A plug-in cannot add to a dialect of xDSL's. So the reader turns `linalg.map` into `upstream.map`,
which stock `xdsl-opt` can print and read, and the writer turns it back.
"""

from xdsl.ir import Attribute, Dialect, Operation

from hfusion_xdsl.dialects.upstream import attributes, bufferization, linalg, payload, scalar
from hfusion_xdsl.dialects.upstream.attributes import BinaryFn, TypeFn, UnaryFn
from hfusion_xdsl.dialects.upstream.bufferization import (
    MaterializeInDestinationOp,
    ToMemrefOp,
    ToTensorOp,
)
from hfusion_xdsl.dialects.upstream.linalg import (
    BinaryOperation,
    ElemwiseBinaryOp,
    ElemwiseUnaryOp,
    UnaryOperation,
)
from hfusion_xdsl.dialects.upstream.payload import MapOp, ReduceOp
from hfusion_xdsl.dialects.upstream.scalar import AffineMaxOp, IndexCastUIOp, RemFOp

__all__ = [
    "BY_VENDOR_NAME",
    "VENDOR_NAMES",
    "AffineMaxOp",
    "BinaryFn",
    "BinaryOperation",
    "ElemwiseBinaryOp",
    "ElemwiseUnaryOp",
    "IndexCastUIOp",
    "MapOp",
    "MaterializeInDestinationOp",
    "ReduceOp",
    "RemFOp",
    "ToMemrefOp",
    "ToTensorOp",
    "TypeFn",
    "UnaryFn",
    "UnaryOperation",
    "Upstream",
]

_OPERATIONS: list[type[Operation]] = [
    *bufferization.OPERATIONS,
    *linalg.OPERATIONS,
    *payload.OPERATIONS,
    *scalar.OPERATIONS,
]

VENDOR_NAMES: dict[type[Operation] | type[Attribute], str] = {
    cls: cls.name.replace("upstream", dialect)
    for dialect, classes in (
        ("bufferization", bufferization.OPERATIONS),
        ("linalg", [*linalg.OPERATIONS, *payload.OPERATIONS, *attributes.ATTRIBUTES]),
        ("arith", scalar.OPERATIONS),
    )
    for cls in classes
} | {AffineMaxOp: "affine.max"}
"""The name in MLIR of each op and attribute here."""

BY_VENDOR_NAME: dict[str, type[Operation]] = {VENDOR_NAMES[op]: op for op in _OPERATIONS} | {
    "bufferization.to_buffer": ToMemrefOp
}
"""The op that each name in MLIR is read as."""

Upstream = Dialect("upstream", _OPERATIONS, [*attributes.ATTRIBUTES])
