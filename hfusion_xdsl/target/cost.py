"""The one model of vector cost: the tiler and vectorizer plan by it, the simulator charges it."""

from collections.abc import Collection
from typing import NamedTuple

from hfusion_xdsl.dialects import ave

from .description import Target
from .instructions import Timing

_DOUBLE_LOADS = frozenset(
    [
        *(ave.LoadDist.DINTLV_B8, ave.LoadDist.DINTLV_B16, ave.LoadDist.DINTLV_B32),
        *(ave.LoadDist.DS_B8, ave.LoadDist.DS_B16, ave.LoadDist.DS),
    ]
)
"""Patterns that read two registers' worth of UB."""


class PortCycles(NamedTuple):
    """For how long some instructions hold each resource. The busiest sets their cost."""

    load: float
    decode: float
    compute: float
    shuffle: float
    store: float
    ub: float


def port_cycles(target: Target, timings: Collection[Timing], gathering: float = 0) -> PortCycles:
    """`gathering` is the cycles of the gathers among the instructions: see `gather_cycles`."""
    loads, stores = sum(t.load for t in timings), sum(t.store for t in timings)
    return PortCycles(
        load=loads / target.ub_ports + gathering,
        decode=len(timings) / target.decode_width,
        compute=sum(t.compute for t in timings) / target.compute_ports,
        shuffle=sum(t.shuffle for t in timings),
        store=stores,
        ub=(loads + stores) / target.ub_ports,
    )


def load_timing(target: Target, pattern: ave.LoadDist, is_unaligned: bool) -> Timing:
    aligned = "double load" if pattern in _DOUBLE_LOADS else "load"
    by_class = target.timings["unaligned load" if is_unaligned else aligned]
    return target.timings.get(ave.VLoadOp.name, by_class)


def store_timing(target: Target, is_unaligned: bool) -> Timing:
    by_class = target.timings["double store" if is_unaligned else "store"]
    return target.timings.get(ave.MaskedStoreOp.name, by_class)


def repacking_cycles(target: Target, rows: int, row_bytes: int) -> float:
    """An estimate for a vector function that copies rows to another pitch, each off a block."""
    timings = [load_timing(target, ave.LoadDist.NORM, True), store_timing(target, True)]
    registers = rows * -(-row_bytes // target.register_bytes)
    fill = target.call_cycles + sum(timing.latency for timing in timings)
    return fill + registers * max(port_cycles(target, timings))
