"""Our ops for xDSL's own `Interpreter` (docs/patterns.md)."""

from hfusion_xdsl.interpreter.functions import HFusionFunctions

__all__ = ["HFusionFunctions"]
