"""Finds the bugs of a Triton kernel while the reference runs it."""
