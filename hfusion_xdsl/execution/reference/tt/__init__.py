"""Triton's ops. A pointer is an i64 address, so the ops of other dialects move it as a number."""

# Importing these fills the table.
from . import atomics as atomics
from . import combining as combining
from . import device as device
from . import elementwise as elementwise
from . import memory as memory
from . import movement as movement
from . import products as products
