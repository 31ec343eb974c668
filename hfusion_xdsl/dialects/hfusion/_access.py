"""The syntax and the checks that the ops on global memory share."""

from abc import ABC
from typing import ClassVar

from xdsl.dialects.builtin import IndexType, IntegerType, MemRefType, TensorType
from xdsl.ir import SSAValue
from xdsl.irdl import IRDLOperation

from hfusion_xdsl.dialects import shapes
from hfusion_xdsl.dialects._formats import typed_fields
from hfusion_xdsl.dialects.shapes import shape_of

Shaped = TensorType | MemRefType
Integer = IntegerType | IndexType
RESULT = " attr-dict (`->` type($result)^)?"


def group(keyword: str, fields: str) -> str:
    """The format of `keyword(%a : A, %b : B)`, with these `typed_fields` inside."""
    return f" `{keyword}` `(`{typed_fields(fields).removeprefix(' `,`')} `)`"


class GlobalAccess(IRDLOperation, ABC):
    """Moves elements between `memory` and `values`. A load's constructor calls those `init`."""

    STORES: ClassVar[bool] = False
    PER_ELEMENT: ClassVar[tuple[str, ...]] = ()
    """The operands that have an entry for each of the values."""

    def verify_(self) -> None:
        memory, values = self.operand("memory"), self.operand("values")
        assert memory is not None and values is not None
        shapes.expect_element("the values", values.type, "the memory", memory.type)
        for name in self.PER_ELEMENT:
            if (operand := self.operand(name)) is not None and shape_of(operand.type):
                shapes.expect_shape(
                    f"the {name}", operand.type, shape_of(values.type), "the values'"
                )
        if (indices := self.operand("indices")) is not None:
            shapes.expect_integers("indices", indices.type)
        if self.results:
            written = self.destination.type
            shapes.expect_alike("the result", self.result_types[0], "the output", written)

    @property
    def destination(self) -> SSAValue:
        return getattr(self, "memory" if self.STORES else "values")

    def operand(self, name: str) -> SSAValue | None:
        return getattr(self, name, None)
