"""The names that MLIR has for the ops and attributes here."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from xdsl.ir import Attribute, Operation

from hfusion_xdsl.dialects.upstream import math
from hfusion_xdsl.dialects.upstream.scalar import IndexCastUIOp, RemFOp

Class = TypeVar("Class", bound=type[Operation] | type[Attribute])

ARITHMETIC: dict[str, Sequence[type[Operation]]] = {
    "arith": [IndexCastUIOp, RemFOp],
    "math": math.OPERATIONS,
}
"""The ops that the short form of a region may name, by their dialect in MLIR."""


def by_vendor_name(by_dialect: Mapping[str, Sequence[Class]]) -> dict[str, Class]:
    return {
        f"{dialect}.{cls.name.partition('.')[2].removeprefix('affine_')}": cls
        for dialect, classes in by_dialect.items()
        for cls in classes
    }
