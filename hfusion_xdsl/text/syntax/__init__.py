"""MLIR 19's syntax for xDSL's own ops, where xDSL has none, or another, or drops a part."""

from hfusion_xdsl.text.syntax import functions, linalg, loops, values
from hfusion_xdsl.text.syntax.common import Syntax, is_stock, print_location

__all__ = ["SYNTAX", "is_stock", "print_location"]

SYNTAX: dict[str, Syntax] = functions.SYNTAX | linalg.SYNTAX | loops.SYNTAX | values.SYNTAX
