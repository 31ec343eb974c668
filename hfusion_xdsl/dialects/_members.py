"""Builds a dialect from the files that define it, so that no list of its ops is kept by hand."""

from collections.abc import Sequence
from inspect import isabstract
from types import ModuleType
from typing import Any

from xdsl.ir import Attribute, Dialect, Operation


def _defined(base: type, files: Sequence[ModuleType]) -> list[Any]:
    """The classes with a name in the IR, in the order of their definitions."""
    # `issubclass` would ask each subclass of an abstract base, which slows every start.
    return [
        each
        for file in files
        for each in vars(file).values()
        if isinstance(each, type) and base in each.__mro__ and each.__module__ == file.__name__
        if "name" in vars(each) and not isabstract(each)
    ]


def dialect_of(name: str, *files: ModuleType) -> Dialect:
    """The dialect of every op and attribute that these files define."""
    return Dialect(name, _defined(Operation, files), _defined(Attribute, files))
