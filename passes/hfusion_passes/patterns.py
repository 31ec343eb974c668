"""Rewrite patterns that stand alone, for use in passes of your own (docs/patterns.md)."""

from .to_loops.lower_ops import LowerByRule, LowerGatherBySelect

__all__ = ["LowerByRule", "LowerGatherBySelect"]
