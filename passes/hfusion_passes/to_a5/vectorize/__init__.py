"""From loops over UB to vector functions."""
