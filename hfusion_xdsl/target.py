"""Every number about the A5 vector core, once. Each cost is marked as published or assumed."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

CHIP = "Ascend950PR_9589"
VECTOR_CORES = 64

REGISTER_BYTES = 256
VECTOR_REGISTERS = 32
MASK_REGISTERS = 7
"""Of the eight predicate registers, those that a program may keep live."""
UNALIGNED_REGISTERS = 4
"""Unaligned loads, and likewise stores, in one loop body."""
MAX_LOOP_DEPTH = 4
MAX_TRIP_COUNT = 65535

UB_BYTES = 253952
"""The usable part of the unified buffer: 256 KiB less 8 KiB that are reserved."""
BLOCK_BYTES = 32
BANK_WORD_BYTES = 8
BANK_PERIOD_BYTES = 256
"""Two gather lanes collide when they read different words whose addresses agree modulo this."""
NARROW_GATHER_REACH = 65536
"""Elements that a gather of 8- or 16-bit data reaches from its base."""

EVENT_IDS = 6
"""Flags for each ordered pair of pipes. Ids 6 and 7 exist, but are reserved."""

DMA_MAX_RANK = 3
DMA_MAX_ROWS = 4095
DMA_BYTES_PER_CYCLE = 15.4
"""Published, for one core while all 64 are busy."""
DMA_MIN_CYCLES = 39
"""Published, for 128-byte transfers back to back."""
DMA_BURST_BYTES = 128
"""Assumed: a row costs a whole number of these."""
DMA_MAX_GM_PITCH_BYTES = 2**40 - 1

SATURATION_CTRL_BIT = 60
"""While this bit of the control register is set, as it is at launch, casts ignore their `sat`."""

SCALAR_ACCESS_CYCLES = 10
"""Assumed: one scalar load or store, overlapped with no other."""
CALL_CYCLES = 23 + 12
"""Published: to start a vector function, and to drain it."""
DECODE_WIDTH = 5
"""Published: vector instructions in one cycle."""
COMPUTE_PORTS = 2
"""Published."""
UB_PORTS = 2
"""Published: two register reads in one cycle, or a read and a write."""
GATHER_MIN_CYCLES = 10
"""Published as typical. Assumed: the most words in one bank class, where that is more."""
MEMBAR_STORE_LOAD_CYCLES = 7
"""Published."""
MEMBAR_CYCLES = 18
"""Published for a load then a store; assumed for the other kinds."""


class Timing(NamedTuple):
    """The cycles until an instruction's result is ready, and those for which it holds each port."""

    latency: int
    compute: int = 0
    load: int = 0
    store: int = 0
    shuffle: int = 0
    """Only one compute port moves data between lanes."""


TIMINGS = {
    # Published.
    "load": Timing(9, load=1),
    "double load": Timing(9, load=2),
    "unaligned load": Timing(10, load=2),
    "gather": Timing(27),
    "store": Timing(9, store=1),
    "double store": Timing(9, store=2),
    "pack": Timing(11, compute=1, shuffle=1),
    "float add": Timing(7, compute=1),
    "float multiply": Timing(8, compute=1),
    "integer add": Timing(7, compute=2),
    "integer multiply": Timing(8, compute=2),
    "simple": Timing(6, compute=1),
    "mask logic": Timing(7, compute=1),
    "f32 function": Timing(17, compute=4),
    "f16 function": Timing(22, compute=8),
    "float cast": Timing(7, compute=1),
    "integer cast": Timing(8, compute=2),
    # Published as 1 cycle in one place and measured as 2 in another.
    "interleave": Timing(11, compute=2, shuffle=2),
    # Assumed.
    "reduction": Timing(22, compute=2, shuffle=2),
}
"""By class of instruction. A function is exp, ln, sqrt or division, at the middle latency."""


def gather_cycles(addresses: Iterable[int]) -> int:
    """For how long a gather from these bytes holds the load ports."""
    words = {address // BANK_WORD_BYTES for address in addresses}
    period = BANK_PERIOD_BYTES // BANK_WORD_BYTES
    return max([GATHER_MIN_CYCLES, *Counter([word % period for word in words]).values()])


def transfer_cycles(bursts: int, burst_bytes: int) -> float:
    """The cycles to move rows of contiguous bytes between GM and UB."""
    padded = -(-burst_bytes // DMA_BURST_BYTES) * DMA_BURST_BYTES
    return max(DMA_MIN_CYCLES, bursts * padded / DMA_BYTES_PER_CYCLE)
