"""What `torch_npu` and `torch.npu` hold: one device that is always idle, and a profiler."""

import sys
from contextlib import AbstractContextManager, ExitStack, nullcontext
from enum import Enum
from types import SimpleNamespace
from typing import Any, NoReturn, Self

from ..runtime.launch import OBSERVERS, recording
from ..runtime.options import SETTINGS
from .driver import cube_cores
from .packages import Names
from .testing import as_milliseconds

_MEMORY_BYTES = 64 << 30
"""Assumed, for scripts that ask. The host's memory is the true limit."""


def _nothing(*args: object, **kwargs: object) -> None:
    pass


def _zero(*args: object, **kwargs: object) -> int:
    return 0


def _unchanged(*args: object, **kwargs: object) -> AbstractContextManager[None]:
    return nullcontext()


class Event:
    """A point in modelled time, which passes only while a kernel runs."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False):
        self._cycles = 0.0

    def record(self, stream: object = None) -> None:
        self._cycles = OBSERVERS.cycles

    def elapsed_time(self, end_event: "Event") -> float:
        return as_milliseconds(end_event._cycles - self._cycles)

    def query(self) -> bool:
        return True

    synchronize = wait = _nothing


class Stream:
    """A launch has ended when it returns, so there is nothing to wait for."""

    npu_stream = 0
    __init__ = synchronize = wait_stream = wait_event = _nothing

    def query(self) -> bool:
        return True


def _name(device: object = None) -> str:
    return SETTINGS.target.chip


def _properties(device: object = None) -> SimpleNamespace:
    cores = SETTINGS.target.vector_cores
    return SimpleNamespace(
        name=_name(),
        total_memory=_MEMORY_BYTES,
        vector_core_num=cores,
        multi_processor_count=cores,
        cube_core_num=cube_cores(),
    )


def _memory(device: object = None) -> tuple[int, int]:
    return _MEMORY_BYTES, _MEMORY_BYTES


def _stream(device: object = None) -> Stream:
    return Stream()


def device_api() -> dict[str, object]:
    """The part of `torch.npu` that needs no torch."""
    idle = "init set_device set_stream synchronize empty_cache set_compile_mode set_option"
    counters = "memory_allocated max_memory_allocated memory_reserved max_memory_reserved"
    return {
        **dict.fromkeys((*idle.split(), "reset_peak_memory_stats"), _nothing),
        **dict.fromkeys((*counters.split(), "current_device"), _zero),
        **dict.fromkeys(("is_available", "is_initialized", "is_bf16_supported"), lambda: True),
        **dict.fromkeys(("device", "stream"), _unchanged),
        **dict.fromkeys(("current_stream", "default_stream"), _stream),
        "device_count": lambda: 1,
        "get_device_name": _name,
        "get_device_properties": _properties,
        "mem_get_info": _memory,
        "Event": Event,
        "Stream": Stream,
        "matmul": SimpleNamespace(allow_hf32=False),
        "conv": SimpleNamespace(allow_hf32=False),
        "config": SimpleNamespace(allow_internal_format=False),
    }


class profile:
    """Prints the modelled cycles of the launches in it. Its options are for a device's counters."""

    __init__ = step = _nothing

    def start(self) -> None:
        self._stack = ExitStack()
        self._launches = self._stack.enter_context(recording())

    def stop(self) -> None:
        self._stack.close()
        cycles = sum(launch.cycles or 0 for launch in self._launches)
        found = f"{len(self._launches)} launches, {cycles:,.0f} modelled cycles"
        print(f"hfusion: profiled {found}; no trace is written (see --report)", file=sys.stderr)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.stop()


def npu_fusion_attention(
    query: Any,
    key: Any,
    value: Any,
    head_num: int,
    input_layout: str,
    *,
    scale: float = 1.0,
    pre_tockens: int = 2**31 - 1,
    next_tockens: int = 2**31 - 1,
    **options: Any,
) -> tuple[Any]:
    """Plain attention, by torch's own. Only the first result is given.

    The two counts of tokens apply to a mask, and so to nothing here.
    """
    if input_layout != "BNSD":
        _missing(f"npu_fusion_attention(input_layout={input_layout!r})")
    for name, option in options.items():
        if option is not None and option != {"keep_prob": 1, "sparse_mode": 0}.get(name):
            _missing(f"npu_fusion_attention({name}=...)")
    attention = sys.modules["torch"].nn.functional.scaled_dot_product_attention
    return (attention(query, key, value, scale=scale, enable_gqa=True),)


def _missing(name: str) -> NoReturn:
    raise AttributeError(f"torch_npu.{name} is not simulated: write it with plain torch")


def package_tree(api: Names, amp: Names) -> dict[str, Names]:
    """What each module of `torch_npu` holds."""
    profiler: dict[str, Any] = {
        "profile": profile,
        **dict.fromkeys(("schedule", "tensorboard_trace_handler", "_ExperimentalConfig"), _nothing),
        "ProfilerActivity": Enum("ProfilerActivity", "CPU NPU"),
        "ProfilerLevel": Enum("ProfilerLevel", "Level0 Level1 Level2"),
        "AiCMetrics": Enum("AiCMetrics", "AiCoreNone PipeUtilization ArithmeticUtilization Memory"),
        "ExportType": Enum("ExportType", "Text Db"),
    }
    return {
        "": {
            "__version__": sys.modules["torch"].__version__,
            "__getattr__": _missing,
            "npu_fusion_attention": npu_fusion_attention,
        },
        "npu": api,
        "npu.utils": api,
        "npu.amp": amp,
        "profiler": profiler,
        "_inductor": {},
    }
