"""Triton's `tt` dialect, as release 3.2.0 of Triton-Ascend writes it."""
# ruff: noqa: F403

from hfusion_xdsl.dialects._members import dialect_of

from . import (
    atomics,
    computation,
    descriptors,
    device,
    elementwise,
    functions,
    indexed,
    memory,
    movement,
    pointers,
    products,
    types,
)
from .atomics import *
from .computation import *
from .descriptors import *
from .device import *
from .elementwise import *
from .enums import *
from .functions import *
from .indexed import *
from .memory import *
from .movement import *
from .pointers import *
from .products import *
from .types import *

Tt = dialect_of(
    "tt",
    *(types, functions, device, elementwise, movement, pointers, memory, atomics),
    *(descriptors, indexed, computation, products),
)
