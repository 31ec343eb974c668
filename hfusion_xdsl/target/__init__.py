"""The machine: its numbers, its instructions and their cost (docs/targets.md)."""

from .define import instruction, permutation
from .description import A5, Target
from .instructions import Instruction, Timing
from .record import read_target, record_target, target_of

__all__ = [
    "A5",
    "Instruction",
    "Target",
    "Timing",
    "instruction",
    "permutation",
    "read_target",
    "record_target",
    "target_of",
]
