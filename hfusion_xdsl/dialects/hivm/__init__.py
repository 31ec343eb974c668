"""The parts of the `hivm` dialect that surround A5 vector code: buffers, DMA and flags."""
# ruff: noqa: F403

from hfusion_xdsl.dialects._members import dialect_of

from . import attributes, control, debug, dma, routines
from .attributes import *
from .control import *
from .debug import *
from .dma import *
from .routines import *

Hivm = dialect_of("hivm", attributes, control, debug, dma, routines)
