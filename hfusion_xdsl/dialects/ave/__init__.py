"""The `ave` dialect: the instructions of the A5 vector unit. `N` is a register's lane count.

Each class that these files define is a member, so a new op needs no entry here.
"""
# ruff: noqa: F403

from inspect import isabstract
from typing import Any

from xdsl.ir import Attribute, Dialect, Operation

from .arithmetic import *
from .attributes import *
from .casts import *
from .lanewise import *
from .masks import *
from .memory import *
from .shuffles import *
from .types import *


def _members(base: type) -> list[Any]:
    own = (each for each in globals().values() if isinstance(each, type) and issubclass(each, base))
    named = (each for each in own if "name" in vars(each) and not isabstract(each))
    return [each for each in named if each.__module__.startswith(__name__)]


Ave = Dialect("ave", _members(Operation), _members(Attribute))
