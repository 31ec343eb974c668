"""The vendor's text, in and out. Every failure is a `CompileError` (docs/text.md)."""

from hfusion_xdsl.text.constants import float_attr, float_bits
from hfusion_xdsl.text.reader import make_context, parse, register_dialect
from hfusion_xdsl.text.source import read_source, split
from hfusion_xdsl.text.verifier import verify
from hfusion_xdsl.text.writer import to_mlir

__all__ = [
    "float_attr",
    "float_bits",
    "make_context",
    "parse",
    "read_source",
    "register_dialect",
    "split",
    "to_mlir",
    "verify",
]
