"""The enums of MLIR's `linalg` dialect that xDSL lacks."""

from enum import auto

from xdsl.dialects.utils import EnumAttribute
from xdsl.irdl import irdl_attr_definition
from xdsl.utils.str_enum import StrEnum

from hfusion_xdsl.dialects._attributes import Angled


class UnaryFn(StrEnum):
    EXP = auto()
    LOG = auto()
    ABS = auto()
    CEIL = auto()
    FLOOR = auto()
    NEGF = auto()
    RECIPROCAL = auto()
    ROUND = auto()
    SQRT = auto()
    RSQRT = auto()
    SQUARE = auto()
    TANH = auto()
    ERF = auto()


@irdl_attr_definition
class UnaryFnAttr(Angled, EnumAttribute[UnaryFn]):
    name = "upstream.unary_fn"


class BinaryFn(StrEnum):
    ADD = auto()
    SUB = auto()
    MUL = auto()
    DIV = auto()
    DIV_UNSIGNED = auto()
    MAX_SIGNED = auto()
    MIN_SIGNED = auto()
    MAX_UNSIGNED = auto()
    MIN_UNSIGNED = auto()
    POWF = auto()


@irdl_attr_definition
class BinaryFnAttr(Angled, EnumAttribute[BinaryFn]):
    name = "upstream.binary_fn"


class TypeFn(StrEnum):
    CAST_SIGNED = auto()
    CAST_UNSIGNED = auto()


@irdl_attr_definition
class TypeFnAttr(Angled, EnumAttribute[TypeFn]):
    name = "upstream.type_fn"


ATTRIBUTES = [UnaryFnAttr, BinaryFnAttr, TypeFnAttr]
