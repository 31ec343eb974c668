"""From Triton's TTIR to the HFusion level."""
