"""Answers Triton's queries of the device from the `Target`."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from ..runtime.options import SETTINGS
from .testing import do_bench


@dataclass(frozen=True)
class GPUTarget:
    backend: str
    arch: int | str
    warp_size: int


def cube_cores() -> int:
    """A cube core comes with two vector cores."""
    return max(SETTINGS.target.vector_cores // 2, 1)


def get_soc_spec(key: str) -> int | str:
    """The query of CANN's package `tbe`, by which libraries size their tiles."""
    target = SETTINGS.target
    facts = {"UB_SIZE": target.ub_bytes, "SOC_VERSION": target.chip, "CORE_NUM": cube_cores()}
    return (facts | {"VECTOR_CORE_CNT": target.vector_cores, "CUBE_CORE_CNT": cube_cores()})[key]


def set_current_compile_soc_info(*args: object, **kwargs: object) -> None:
    """The chip is always the target's."""


class NPUUtils:
    def get_device_properties(self, device: object = None) -> dict[str, int]:
        return {
            "max_shared_mem": SETTINGS.target.ub_bytes,
            "num_aicore": cube_cores(),
            "num_vectorcore": SETTINGS.target.vector_cores,
        }

    def get_arch(self) -> str:
        return SETTINGS.target.chip

    def get_aicore_num(self) -> int:
        return cube_cores()

    def get_aivector_core_num(self) -> int:
        return SETTINGS.target.vector_cores


class NPUDriver:
    """`triton.runtime.driver.active`. There is one device, with one stream."""

    utils = NPUUtils()

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("npu", SETTINGS.target.chip, 0)

    def get_current_device(self) -> int:
        return 0

    def set_current_device(self, device: object) -> None:
        pass

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_benchmarker(self) -> Any:
        return do_bench

    def get_device_interface(self) -> Any:
        return import_module("torch").npu

    def get_active_torch_device(self) -> Any:
        torch = import_module("torch")
        return torch.device("npu" if hasattr(torch, "npu") else "cpu")
