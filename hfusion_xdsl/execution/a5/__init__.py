"""The A5 simulator: lane for lane, with the machine's rules checked (docs/simulator.md)."""

from hfusion_xdsl.execution.a5.simulator import SIMULATOR, Simulator
from hfusion_xdsl.execution.a5.statistics import Activity, Cycles, Snapshot, Statistics, Trace

__all__ = ["SIMULATOR", "Activity", "Cycles", "Simulator", "Snapshot", "Statistics", "Trace"]
