"""From what users and Triton write to the HFusion level, before any loop is made."""
