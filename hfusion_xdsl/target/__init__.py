"""The machine: its numbers, its instructions and their cost (docs/targets.md)."""

from .define import instruction, permutation
from .description import A5, Target
from .instructions import Instruction, Timing
from .record import read_target, record_target, target_of

__all__ = [
    "A5",
    "Instruction",
    "Target",
    "Timing",
    "instruction",
    "permutation",
    "read_target",
    "record_target",
    "target_of",
]

# TRANSITIONAL: these names go once every user takes a `Target`.
_A5 = A5

CHIP = _A5.chip
VECTOR_CORES = _A5.vector_cores
REGISTER_BYTES = _A5.register_bytes
VECTOR_REGISTERS = _A5.vector_registers
MASK_REGISTERS = _A5.mask_registers
UNALIGNED_REGISTERS = _A5.unaligned_registers
MAX_LOOP_DEPTH = _A5.max_loop_depth
MAX_TRIP_COUNT = _A5.max_trip_count
UB_BYTES = _A5.ub_bytes
BLOCK_BYTES = _A5.block_bytes
BANK_WORD_BYTES = _A5.bank_word_bytes
BANK_PERIOD_BYTES = _A5.bank_period_bytes
NARROW_GATHER_REACH = _A5.narrow_gather_reach
EVENT_IDS = _A5.event_ids
DMA_MAX_RANK = _A5.dma_max_rank
DMA_MAX_ROWS = _A5.dma_max_rows
DMA_BYTES_PER_CYCLE = _A5.dma_bytes_per_cycle
DMA_MIN_CYCLES = _A5.dma_min_cycles
DMA_BURST_BYTES = _A5.dma_burst_bytes
DMA_MAX_GM_PITCH_BYTES = _A5.dma_max_gm_pitch_bytes
SCALAR_ACCESS_CYCLES = _A5.scalar_access_cycles
CALL_CYCLES = _A5.call_cycles
DECODE_WIDTH = _A5.decode_width
COMPUTE_PORTS = _A5.compute_ports
UB_PORTS = _A5.ub_ports
GATHER_MIN_CYCLES = _A5.gather_min_cycles
MEMBAR_STORE_LOAD_CYCLES = _A5.membar_store_load_cycles
MEMBAR_CYCLES = _A5.membar_cycles
TIMINGS = _A5.timings
SATURATION_CTRL_BIT = _A5.saturation_control_bit
gather_cycles, transfer_cycles = _A5.gather_cycles, _A5.transfer_cycles
