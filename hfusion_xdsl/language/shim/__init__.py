"""Stands in for the packages `triton` and `torch_npu` (docs/triton.md)."""
