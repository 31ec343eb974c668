"""The target that a module is compiled for."""

from xdsl.ir import Operation

from .description import A5, Target


def target_of(op: Operation) -> Target:
    """The target of the module around an op."""
    return A5
