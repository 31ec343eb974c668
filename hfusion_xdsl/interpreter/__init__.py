"""Our ops for xDSL's own `Interpreter` (docs/interpreter.md)."""

from hfusion_xdsl.interpreter.functions import HFusionFunctions

__all__ = ["HFusionFunctions"]
