"""Which of the three levels a module is at."""

from typing import Literal, TypeAlias, cast

from xdsl.dialects.builtin import MemRefType, ModuleOp, TensorType, UnrankedTensorType
from xdsl.ir import Attribute, Operation

Level: TypeAlias = Literal["tensor", "loops", "a5"]
LEVELS: tuple[Level, ...] = ("tensor", "loops", "a5")

_MACHINE_OPS = frozenset(
    f"hivm.hir.{name}" for name in ("load", "store", "set_flag", "wait_flag", "pointer_cast")
)
_TENSOR_DIALECTS = ("hfusion", "buffer", "tt")
_STRUCTURED_OPS = ("elemwise_unary", "elemwise_binary", "map", "reduce")


def level_of(module: ModuleOp) -> Level:
    ops = list(module.walk())
    if any(op.dialect_name() == "ave" or op.name in _MACHINE_OPS for op in ops):
        return "a5"
    if any(map(_is_tensor_op, ops)):
        return "tensor"
    placed = any("hivm.module_core_type" in op.attributes for op in ops)
    if placed and any(_in_gm(of) for op in ops for of in _argument_types(op)):
        return "a5"
    return "loops"


def _argument_types(op: Operation) -> list[Attribute]:
    return [arg.type for region in op.regions for block in region.blocks for arg in block.args]


def _in_gm(of: Attribute) -> bool:
    if not isinstance(of, MemRefType):
        return False
    return str(cast(MemRefType, of).memory_space) == "#hivm.address_space<gm>"


def _is_tensor_op(op: Operation) -> bool:
    dialect, _, name = op.name.partition(".")
    if dialect in _TENSOR_DIALECTS or (dialect == "linalg" and name != "fill"):
        return True
    if dialect == "upstream" and name.removeprefix("linalg_") in _STRUCTURED_OPS:
        return True
    types = (*op.result_types, *_argument_types(op))
    return any(isinstance(of, TensorType | UnrankedTensorType) for of in types)
