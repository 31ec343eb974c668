"""The named `linalg` ops that xDSL lacks, or has for one element type only."""

from abc import ABC
from collections.abc import Sequence
from typing import Any, ClassVar, Self, TypeVar

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.dialects.linalg.ops import MatmulOp
from xdsl.ir.affine import AffineDimExpr, AffineMap
from xdsl.irdl import irdl_op_definition, opt_prop_def
from xdsl.parser import Parser

from hfusion_xdsl.dialects import shapes, structured
from hfusion_xdsl.dialects.shapes import shape_of
from hfusion_xdsl.dialects.structured import ElementwiseOperation, StructuredOperation, Value
from hfusion_xdsl.dialects.upstream.attributes import (
    BinaryFn,
    BinaryFnAttr,
    TypeFn,
    TypeFnAttr,
    UnaryFn,
    UnaryFnAttr,
)


class _Function(ElementwiseOperation, ABC):
    @property
    def type_fn(self) -> TypeFn:
        """How inputs are converted to the element type of the output."""
        cast = self.properties.get("cast")
        return cast.data if isinstance(cast, TypeFnAttr) else TypeFn.CAST_SIGNED


class UnaryOperation(_Function, ABC):
    """Applies a function to each element."""

    ARITY: ClassVar = 1
    FUNCTION: ClassVar[UnaryFn]

    @property
    def function(self) -> UnaryFn:
        fun = self.properties.get("fun")
        return fun.data if isinstance(fun, UnaryFnAttr) else self.FUNCTION

    def verify_elements(self) -> None:
        if self.function not in (UnaryFn.ABS, UnaryFn.NEGF, UnaryFn.SQUARE):
            self.expect_kind(self.function, floats=True)


class BinaryOperation(_Function, ABC):
    """Applies a function to each pair of elements."""

    ARITY: ClassVar = 2
    FUNCTION: ClassVar[BinaryFn]

    @property
    def function(self) -> BinaryFn:
        fun = self.properties.get("fun")
        return fun.data if isinstance(fun, BinaryFnAttr) else self.FUNCTION

    def verify_elements(self) -> None:
        if self.function in (BinaryFn.POWF, BinaryFn.DIV_UNSIGNED):
            self.expect_kind(self.function, floats=self.function == BinaryFn.POWF)


@irdl_op_definition
class ElemwiseUnaryOp(UnaryOperation):
    """Applies `fun` (by default `exp`) to each element.

    Syntax: `%r = linalg.elemwise_unary {fun = #linalg.unary_fn<abs>}
    ins(%x : tensor<4xf32>) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "upstream.elemwise_unary"
    FUNCTION: ClassVar = UnaryFn.EXP

    fun = opt_prop_def(UnaryFnAttr)
    cast = opt_prop_def(TypeFnAttr)

    def __init__(self, function: UnaryFn | str, inputs: Sequence[Value], init: Value):
        super().__init__(inputs, init, fun=UnaryFnAttr(UnaryFn(function)))


@irdl_op_definition
class ElemwiseBinaryOp(BinaryOperation):
    """Applies `fun` (by default `add`) to each pair of elements.

    Syntax: `%r = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>}
    ins(%a, %b : tensor<4xf32>, f32) outs(%init : tensor<4xf32>) -> tensor<4xf32>`
    """

    name = "upstream.elemwise_binary"
    FUNCTION: ClassVar = BinaryFn.ADD

    fun = opt_prop_def(BinaryFnAttr)
    cast = opt_prop_def(TypeFnAttr)

    def __init__(self, function: BinaryFn | str, inputs: Sequence[Value], init: Value):
        super().__init__(inputs, init, fun=BinaryFnAttr(BinaryFn(function)))


class Contraction(StructuredOperation, ABC):
    """Adds sums of products to the output."""

    ARITY: ClassVar = 2
    DIMS: ClassVar[str]
    """A letter for each dim of each operand, as in `numpy.einsum`."""

    cast = opt_prop_def(TypeFnAttr)

    @property
    def type_fn(self) -> TypeFn:
        """How the factors are converted to the element type of the output."""
        return TypeFn.CAST_SIGNED if self.cast is None else self.cast.data

    @classmethod
    def subscripts(cls) -> list[str]:
        """`DIMS` for each operand."""
        return cls.DIMS.replace("->", ",").split(",")

    @classmethod
    def indexing_maps(cls) -> list[AffineMap]:
        """The map of each operand. The loops are the output's dims, then the one that is summed."""
        operands = cls.subscripts()
        loops = operands[-1] + "k"
        return [
            AffineMap(len(loops), 0, tuple(AffineDimExpr(loops.index(dim)) for dim in dims))
            for dims in operands
        ]

    @classmethod
    def parse(cls, parser: Parser) -> Self:
        maps = structured.parse_indexing_maps(parser)
        op = super().parse(parser)
        op.properties |= maps
        return op

    def verify_types(self) -> None:
        sizes: dict[str, int] = {}
        for number, (letters, type) in enumerate(zip(self.subscripts(), self.operand_types)):
            known = [sizes.get(letter, DYNAMIC_INDEX) for letter in letters]
            shapes.expect_shape(f"operand {number}", type, known, f"by {self.DIMS}")
            sizes |= {k: size for k, size in zip(letters, shape_of(type)) if size != DYNAMIC_INDEX}


Product = Contraction | MatmulOp
"""xDSL's own `linalg.matmul` is what stock `xdsl-opt` reads."""


def subscripts_of(op: Product) -> list[str] | None:
    """The letters of each operand's dims, as in `DIMS`. None if the op is no such product."""
    if isinstance(op, Contraction):
        return op.subscripts()
    letters: dict[object, str] = {AffineDimExpr(n): letter for n, letter in enumerate("mnk")}
    found = ["".join(letters.get(dim, "?") for dim in map.data.results) for map in op.indexing_maps]
    allowed = (("mk", "km", "k"), ("kn", "nk", "k"), ("mn",))
    ranks = [len(shape_of(type)) for type in op.operand_types]
    fits = len(found) == 3 and [*map(len, found)] == ranks
    return found if fits and all(dims in each for dims, each in zip(found, allowed)) else None


_Base = TypeVar("_Base", bound=StructuredOperation)


def _named(base: type[_Base], name: str, doc: str, **fields: object) -> type[_Base]:
    """Define an op that differs from others of its base only by a constant."""
    title = name.title().replace("_", "") + "Op"
    members = {"name": f"upstream.{name}", "__doc__": doc, "__module__": __name__, **fields}
    members["__annotations__"] = dict.fromkeys(fields, ClassVar)
    op: Any = type(title, (base,), members)
    return irdl_op_definition(op)


_UNARY = ("abs", "ceil", "floor", "negf", "reciprocal", "round", "rsqrt", "square", "tanh", "erf")
_BINARY = ("div", "div_unsigned", "powf")
_CONTRACTIONS = {
    "dot": "k,k->",
    "matvec": "mk,k->m",
    "vecmat": "k,kn->n",
    "matmul": "mk,kn->mn",
    "matmul_transpose_a": "km,kn->mn",
    "matmul_transpose_b": "mk,nk->mn",
    "batch_matmul": "bmk,bkn->bmn",
    "batch_matmul_transpose_a": "bkm,bkn->bmn",
    "batch_matmul_transpose_b": "bmk,bnk->bmn",
}
CONTRACTIONS = [
    _named(Contraction, name, f"Adds the product `{dims}` to the output.", DIMS=dims)
    for name, dims in _CONTRACTIONS.items()
]

OPERATIONS = [
    ElemwiseUnaryOp,
    ElemwiseBinaryOp,
    *(
        _named(UnaryOperation, f, f"`linalg.elemwise_unary` with `{f}`.", FUNCTION=UnaryFn(f))
        for f in _UNARY
    ),
    *(
        _named(BinaryOperation, f, f"`linalg.elemwise_binary` with `{f}`.", FUNCTION=BinaryFn(f))
        for f in _BINARY
    ),
    *CONTRACTIONS,
]
