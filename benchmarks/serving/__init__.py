"""Triton kernels in the style of serving code, with their launches and their dumps."""
