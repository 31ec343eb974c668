"""The vendor's `hfusion` dialect: named tensor ops, above any detail of the machine."""
# ruff: noqa: F403

from hfusion_xdsl.dialects._members import dialect_of

from . import atomics, attributes, computation, device, elementwise, indirect, movement, strided
from .atomics import *
from .attributes import *
from .computation import *
from .device import *
from .elementwise import *
from .indirect import *
from .movement import *
from .strided import *

HFusion = dialect_of(
    "hfusion", attributes, movement, elementwise, computation, indirect, strided, atomics, device
)
