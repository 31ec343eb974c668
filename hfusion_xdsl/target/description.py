"""A machine of the A5's shape, as one value. Each default is the A5's, and each cost is marked as
published or assumed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from numbers import Integral
from types import MappingProxyType
from typing import ClassVar

from xdsl.dialects.builtin import bf16, f16, f32, i8, i16, i32
from xdsl.ir import Attribute, Operation

from hfusion_xdsl.diagnostics import CompileError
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

_ESSENTIAL = (ave.VLoadOp, ave.MaskedStoreOp, ave.PgeOp, ave.PltOp)
_MAY_BE_FREE = {
    "dma_min_cycles",
    "scalar_access_cycles",
    "call_cycles",
    "gather_min_cycles",
    "membar_store_load_cycles",
    "membar_cycles",
}


def _require(condition: bool, what: str) -> None:
    if not condition:
        raise CompileError(f"a target's {what}")


def _check_timing(key: str, timing: object) -> None:
    is_valid = isinstance(timing, Timing) and all(type(n) is int and 0 <= n < 2**63 for n in timing)
    _require(is_valid, f"timing of '{key}' is a Timing of whole numbers, not {timing!r}")


@dataclass(frozen=True, kw_only=True)
class Target:
    """Every number that the compiler, the simulator and the cost model use."""

    block_bytes: ClassVar[int] = hivm.BLOCK_BYTES
    """The unit of alignment in UB. Load patterns and the subview rules are defined by it."""
    dma_max_rank: ClassVar[int] = 3
    dma_atomic_types: ClassVar[tuple[Attribute, ...]] = (f32, f16, bf16, i32, i16, i8)
    """A store of these can add to what memory holds, or keep the maximum or the minimum."""
    event_ids: ClassVar[int] = 6
    """Flags for each ordered pair of pipes. Ids 6 and 7 exist, but are reserved."""
    saturation_control_bit: ClassVar[int] = 60
    """While this bit of the control register is set, as it is at launch, casts ignore `sat`."""
    no_saturation_control_bit: ClassVar[int] = 48

    chip: str = "Ascend950PR_9589"
    vector_cores: int = 64
    clock_hz: int = 1_650_000_000
    """Published. It only turns modelled cycles into time, for `triton.testing.do_bench`."""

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
    """By class of instruction, or by the name of one op. A class that is left out has the A5's.
    A function is exp, ln, sqrt or division, at the middle latency."""
    instructions: tuple[Instruction, ...] = field(default=A5_INSTRUCTIONS, hash=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "timings", MappingProxyType({**_TIMINGS, **self.timings}))
        object.__setattr__(self, "instructions", tuple(dict.fromkeys(self.instructions)))
        self._check_numbers()
        self._check_instructions()

    def _check_numbers(self) -> None:
        for each in fields(self):
            value, default = getattr(self, each.name), each.default
            if isinstance(default, float):
                is_valid = type(value) in (int, float) and 0 < value < 2**63
                _require(is_valid, f"{each.name} is a positive number, not {value!r}")
            elif isinstance(default, int):
                least = 0 if each.name in _MAY_BE_FREE else 1
                is_whole = not isinstance(value, bool) and isinstance(value, Integral)
                is_valid = is_whole and least <= int(value) < 2**63
                _require(is_valid, f"{each.name} is a whole number from {least}, not {value!r}")
                object.__setattr__(self, each.name, int(value))
        _require(type(self.chip) is str, f"chip is a string, not {self.chip!r}")
        _require(
            self.register_bytes in ave.REGISTER_WIDTHS,
            f"register_bytes is one of {ave.REGISTER_WIDTHS}, not {self.register_bytes}",
        )
        _require(
            self.ub_bytes % self.block_bytes == 0,
            f"ub_bytes is a multiple of {self.block_bytes}, not {self.ub_bytes}",
        )
        _require(self.narrow_gather_reach <= 2**16, "narrow_gather_reach is at most 65536")
        _require(
            self.bank_period_bytes % self.bank_word_bytes == 0,
            f"bank_period_bytes is a multiple of bank_word_bytes, not {self.bank_period_bytes}",
        )

    def _check_instructions(self) -> None:
        for entry in self.instructions:
            _require(
                type(entry) is Instruction,
                f"instructions come from @instruction or @permutation, unlike {entry!r}",
            )
            if not callable(entry.timing) and entry.timing not in list(_TIMINGS):
                _check_timing(entry.op.name, entry.timing)
        names = {entry.op.name for entry in self.instructions}
        for op in _ESSENTIAL:
            _require(op.name in names, f"instructions must include '{op.name}'")
        for key, timing in self.timings.items():
            is_known = key in _TIMINGS or key in names
            _require(is_known, f"timings are for its ops or for {list(_TIMINGS)}, not for '{key}'")
            _check_timing(key, timing)

    def with_instructions(self, *instructions: Instruction) -> Target:
        """This machine with more instructions."""
        return replace(self, instructions=(*self.instructions, *instructions))

    def without(self, *ops: type[Operation] | str) -> Target:
        """This machine without some instructions, given as ops or their names."""
        names = {op if isinstance(op, str) else op.name for op in ops}
        for name in names - {entry.op.name for entry in self.instructions}:
            raise CompileError(f"the target has no instruction '{name}'")
        return replace(
            self,
            instructions=tuple(entry for entry in self.instructions if entry.op.name not in names),
            timings={key: timing for key, timing in self.timings.items() if key not in names},
        )

    @cached_property
    def added(self) -> tuple[Instruction, ...]:
        """The entries that the A5 lacks."""
        return tuple(entry for entry in self.instructions if entry not in A5_INSTRUCTIONS)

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
