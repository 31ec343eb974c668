"""Kernels in Python, with the names of Triton and of Triton-Ascend's buffer language."""

from hfusion_xdsl.diagnostics import KernelWarning

from . import al, bl, libdevice, tl
from .custom import call_op
from .kernel import CompiledKernel, Kernel, compile_kernel, jit
from .runtime.launch import Launch
from .shim.modules import install_as_triton
from .shim.session import Session, simulate_npu

__all__ = [
    "CompiledKernel",
    "Kernel",
    "KernelWarning",
    "Launch",
    "Session",
    "al",
    "bl",
    "call_op",
    "compile_kernel",
    "install_as_triton",
    "jit",
    "libdevice",
    "simulate_npu",
    "tl",
]
