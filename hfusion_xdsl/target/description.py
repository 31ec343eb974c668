"""A machine of the A5's shape, as one value. Each default is the A5's, and each cost is marked as
published or assumed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from types import MappingProxyType
from typing import ClassVar

from hfusion_xdsl.dialects import ave, hivm

from .a5_instructions import A5_INSTRUCTIONS
from .instructions import Instruction, InstructionSet, Timing

_TIMINGS = {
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


@dataclass(frozen=True, kw_only=True)
class Target:
    """Every number that the compiler, the simulator and the cost model use."""

    block_bytes: ClassVar[int] = hivm.BLOCK_BYTES
    """The unit of alignment in UB. Load patterns and the subview rules are defined by it."""
    dma_max_rank: ClassVar[int] = 3
    event_ids: ClassVar[int] = 6
    """Flags for each ordered pair of pipes. Ids 6 and 7 exist, but are reserved."""
    saturation_control_bit: ClassVar[int] = 60
    """While this bit of the control register is set, as it is at launch, casts ignore `sat`."""
    no_saturation_control_bit: ClassVar[int] = 48

    chip: str = "Ascend950PR_9589"
    vector_cores: int = 64

    register_bytes: int = ave.REGISTER_BYTES
    vector_registers: int = 32
    mask_registers: int = 7
    """Of the eight predicate registers, those that a program may keep live."""
    unaligned_registers: int = 4
    """Unaligned loads, and likewise stores, in one loop body."""
    max_loop_depth: int = 4
    max_trip_count: int = 65535

    ub_bytes: int = 253952
    """The usable part of the unified buffer: 256 KiB less 8 KiB that are reserved."""
    bank_word_bytes: int = 8
    bank_period_bytes: int = 256
    """Two gather lanes collide when they read different words whose addresses agree modulo this."""
    narrow_gather_reach: int = 65536
    """Elements that a gather of 8- or 16-bit data reaches from its base."""

    dma_max_rows: int = 4095
    dma_bytes_per_cycle: float = 15.4
    """Published, for one core while all 64 are busy."""
    dma_min_cycles: int = 39
    """Published, for 128-byte transfers back to back."""
    dma_burst_bytes: int = 128
    """Assumed: a row costs a whole number of these."""
    dma_max_gm_pitch_bytes: int = 2**40 - 1

    scalar_access_cycles: int = 10
    """Assumed: one scalar load or store, overlapped with no other."""
    call_cycles: int = 23 + 12
    """Published: to start a vector function, and to drain it."""
    decode_width: int = 5
    """Published: vector instructions in one cycle."""
    compute_ports: int = 2
    """Published."""
    ub_ports: int = 2
    """Published: two register reads in one cycle, or a read and a write."""
    gather_min_cycles: int = 10
    """Published as typical. Assumed: the most words in one bank class, where that is more."""
    membar_store_load_cycles: int = 7
    """Published."""
    membar_cycles: int = 18
    """Published for a load then a store; assumed for the other kinds."""

    timings: Mapping[str, Timing] = field(default_factory=lambda: _TIMINGS, hash=False, repr=False)
    """By class of instruction. A function is exp, ln, sqrt or division, at the middle latency."""
    instructions: tuple[Instruction, ...] = field(default=A5_INSTRUCTIONS, hash=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "timings", MappingProxyType(dict(self.timings)))
        object.__setattr__(self, "instructions", tuple(self.instructions))

    @cached_property
    def instruction_set(self) -> InstructionSet:
        return InstructionSet(self.instructions, self.timings)

    def gather_cycles(self, addresses: Iterable[int]) -> int:
        """For how long a gather from these bytes holds the load ports."""
        words = {address // self.bank_word_bytes for address in addresses}
        period = self.bank_period_bytes // self.bank_word_bytes
        return max([self.gather_min_cycles, *Counter([word % period for word in words]).values()])

    def transfer_cycles(self, bursts: int, burst_bytes: int) -> float:
        """The cycles to move rows of contiguous bytes between GM and UB."""
        padded = -(-burst_bytes // self.dma_burst_bytes) * self.dma_burst_bytes
        return max(self.dma_min_cycles, bursts * padded / self.dma_bytes_per_cycle)


A5 = Target()
