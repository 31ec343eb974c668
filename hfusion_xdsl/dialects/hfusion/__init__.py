"""The vendor's `hfusion` dialect: named tensor ops, above any detail of the machine."""
# ruff: noqa: F403

from hfusion_xdsl.dialects._members import dialect_of

from . import attributes, computation, device, elementwise, memory, movement
from .attributes import *
from .computation import *
from .device import *
from .elementwise import *
from .memory import *
from .movement import *

HFusion = dialect_of("hfusion", attributes, movement, elementwise, computation, memory, device)
