"""The `ave` dialect: the instructions of the A5 vector unit. `N` is a register's lane count."""
# ruff: noqa: F403

from hfusion_xdsl.dialects._members import dialect_of

from . import arithmetic, attributes, casts, masks, memory, shuffles
from .arithmetic import *
from .attributes import *
from .casts import *
from .lanewise import *
from .masks import *
from .memory import *
from .shuffles import *
from .types import *

Ave = dialect_of("ave", arithmetic, casts, shuffles, masks, memory, attributes)
