"""Passes that bring what Triton-Ascend prints to the HFusion level."""
