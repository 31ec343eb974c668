"""Stands in for Triton and an NPU at once, and keeps count of what each kernel did."""

import os
import sys
from collections import Counter
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from weakref import WeakSet

from hfusion_xdsl.checking.runner import Executable
from hfusion_xdsl.levels import LEVELS, Level
from hfusion_xdsl.target import Target

from ..runtime.launch import OBSERVERS, Launch, Launcher
from ..runtime.options import LEVEL_VARIABLE, SETTINGS, as_target
from ..tracing import fail
from .driver import get_soc_spec, set_current_compile_soc_info
from .modules import install_as_triton
from .packages import ImportHook, build_package, replace_package

Place = tuple[str, str, int]
"""A kernel's name, file and line. A test that defines its kernel anew each time has only one."""


def place_of(launcher: Launcher) -> Place:
    code = launcher.function.fn.__code__
    return launcher.name, code.co_filename, code.co_firstlineno


def _count(number: int, one: str, several: str) -> str:
    return f"{number or 'no'} {one if number == 1 else several}"


@dataclass
class Tally:
    """The sum of one kernel's launches. It holds plain data, which a worker process can send."""

    launches: int = 0
    cycles: dict[str, float] = field(default_factory=dict[str, float])
    """Modelled, by the unit that bound each launch."""
    warnings: set[str] = field(default_factory=set[str])
    sampled: int = 0
    """How many of the launches checked only a sample of their programs."""
    opinions: list[tuple[str, ...]] = field(default_factory=list[tuple[str, ...]])
    """For each variant that went to the vendor's tools: a heading, then the findings."""

    def add(self, other: "Tally") -> None:
        self.launches += other.launches
        self.cycles = dict(Counter(self.cycles) + Counter(other.cycles))
        self.warnings |= other.warnings
        self.sampled += other.sampled
        self.opinions += [each for each in other.opinions if each not in self.opinions]

    def __str__(self) -> str:
        cost = "no cycles below the level a5"
        if self.cycles:
            bound = max(self.cycles, key=self.cycles.__getitem__)
            cost = f"{sum(self.cycles.values()):,.0f} modelled cycles, {bound}-bound"
        launches = _count(self.launches, "launch", "launches")
        launches += f" ({self.sampled} sampled)" if self.sampled else ""
        line = f"{launches}, {cost}, {_count(len(self.warnings), 'warning', 'warnings')}"
        return "\n  ".join([line, *("\n    ".join(each) for each in self.opinions)])


class Session:
    """The launches since `simulate_npu`. `str()` gives one line for each kernel."""

    def __init__(self) -> None:
        self.kernels: dict[Place, Tally] = {}
        self.asks_vendor = False
        """Whether the first launch of each compiled kernel gets a second opinion."""
        self._asked = WeakSet[Executable]()

    def __call__(self, launch: Launch) -> None:
        report = launch.report
        assert report is not None
        tally = Tally(1, {}, {each.topic for each in report.remarks if each.severity == "warning"})
        tally.sampled = int(report.sample is not None)
        if report.statistics is not None:
            tally.cycles[report.statistics.cycles.bound] = launch.cycles or 0
        if self.asks_vendor and launch.executable not in self._asked:
            from .opinion import findings, heading

            self._asked.add(launch.executable)
            tally.opinions.append((heading(launch), *findings(launch)))
        self.add(place_of(launch.launcher), tally)

    def add(self, place: Place, tally: Tally) -> None:
        self.kernels.setdefault(place, Tally()).add(tally)

    def lines(self) -> list[str]:
        return [
            f"{name} ({Path(file).name}:{line}): {tally}"
            for (name, file, line), tally in self.kernels.items()
        ]

    def __repr__(self) -> str:
        return "\n".join(self.lines()) or "no kernel has been launched"


def _patch_torch() -> None:
    import_module("hfusion_xdsl.language.shim.npu").install()


def _stand_in_for_torch_npu() -> None:
    if any(isinstance(finder, ImportHook) for finder in sys.meta_path):
        return
    os.environ["TORCH_DEVICE_BACKEND_AUTOLOAD"] = "0"  # Else torch loads an installed torch_npu.
    os.environ.setdefault("TORCHDYNAMO_DISABLE", "1")  # `torch.compile` cannot trace a launch.
    replace_package("torch_npu", {})
    platform = {each.__name__: each for each in (get_soc_spec, set_current_compile_soc_info)}
    replace_package("tbe", build_package("tbe", {"common.platform": platform}))
    sys.meta_path[:0] = [
        ImportHook("torch", _patch_torch),
        ImportHook("torch_npu", lambda: import_module("torch"), virtual=True),
    ]
    if "torch" in sys.modules:
        _patch_torch()


def simulate_npu(level: Level | None = None, target: Target | None = None) -> Session:
    """Do what `hfusion python` does: `install_as_triton()`, and give torch an NPU once it is
    imported. `level` and `target` hold for later launches. Each call starts a new count."""
    if level not in (None, *LEVELS):
        fail(f"the level is one of {', '.join(LEVELS)}, not '{level}'")
    SETTINGS.target = as_target(target) or SETTINGS.target
    if level is not None:
        os.environ[LEVEL_VARIABLE] = level
    install_as_triton()
    _stand_in_for_torch_npu()
    session = Session()
    others = [each for each in OBSERVERS.listeners if not isinstance(each, Session)]
    OBSERVERS.listeners = [*others, session]
    return session
