"""Every number about the A5 vector core, once."""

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
DMA_MAX_ROW_BYTES = 2**21 - 1
DMA_BYTES_PER_CYCLE = 15.4
"""Published, for one core while all 64 are busy."""
DMA_MIN_CYCLES = 39
"""Published, for 128-byte transfers back to back."""
DMA_BURST_BYTES = 128
"""Assumed: a row costs a whole number of these."""
