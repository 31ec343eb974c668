"""Legalization: which expressions the vector unit can compute, and with what instructions."""
