"""Which ops the passes lower, for the op reference."""

from .lower.to_loops import is_lowered

__all__ = ["is_lowered"]
