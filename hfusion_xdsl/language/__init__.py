"""Kernels in Python, with the names of Triton and of Triton-Ascend's buffer language."""

from . import al, bl, tl
from .custom import call_op
from .kernel import CompiledKernel, Kernel, compile_kernel, jit

__all__ = ["CompiledKernel", "Kernel", "al", "bl", "call_op", "compile_kernel", "jit", "tl"]
