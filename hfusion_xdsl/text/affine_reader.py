"""Affine expressions as MLIR has them: with products of symbols, and `symbol(%n)`."""

from collections.abc import Callable

from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineExpr,
    AffineMap,
)
from xdsl.parser import AffineParser, UnresolvedOperand
from xdsl.utils.mlir_lexer import MLIRToken

from hfusion_xdsl.text import limits

_PRODUCTS = {
    "*": AffineBinaryOpKind.Mul,
    "mod": AffineBinaryOpKind.Mod,
    "floordiv": AffineBinaryOpKind.FloorDiv,
    "ceildiv": AffineBinaryOpKind.CeilDiv,
}


def _has_dims(expression: AffineExpr) -> bool:
    return any(isinstance(part, AffineDimExpr) for part in expression.dfs())


class AffineReader(AffineParser):
    _operations = 0

    def _create_binop_expr(self, lhs: AffineExpr, rhs: AffineExpr, binop: MLIRToken) -> AffineExpr:
        self._operations += 1
        if self._operations > limits.AFFINE_OPERATIONS:
            self.raise_error(
                f"a map has more than the limit of {limits.AFFINE_OPERATIONS} operations"
            )
        if kind := _PRODUCTS.get(binop.text):
            product = kind is AffineBinaryOpKind.Mul
            if _has_dims(rhs) and (_has_dims(lhs) or not product):
                self.raise_error(f"this '{binop.text}' by a dim is not affine", binop.span)
            if rhs == AffineConstantExpr(0) and not product:
                self.raise_error("division by zero", binop.span)
            if not isinstance(rhs, AffineConstantExpr) and not (
                product and isinstance(lhs, AffineConstantExpr)
            ):
                return AffineBinaryOpExpr(kind, lhs, rhs)
        return super()._create_binop_expr(lhs, rhs, binop)

    def parse_subscripts(
        self, parse_name: Callable[[], UnresolvedOperand | None]
    ) -> tuple[AffineMap, list[UnresolvedOperand]]:
        """Read `[%i + 1, symbol(%n)]` as a map and its operands, dims first."""
        dims: dict[tuple[str, int], tuple[int, UnresolvedOperand]] = {}
        symbols = dims.copy()

        def parse_leaf() -> AffineExpr | None:
            if self.parse_optional_keyword("symbol"):
                with self.in_parens():
                    name = self.expect(parse_name, "expected a value")
                known, make = symbols, AffineExpr.symbol
            elif name := parse_name():
                known, make = dims, AffineExpr.dimension
            else:
                return None
            return make(known.setdefault((name.operand_name, name.index), (len(known), name))[0])

        results = self.parse_comma_separated_list(
            self.Delimiter.SQUARE, lambda: self._parse_affine_expr(parse_leaf)
        )
        names = [name for _, name in (*dims.values(), *symbols.values())]
        return AffineMap(len(dims), len(symbols), tuple(results)), names
