"""Runs a module at any level: one engine, which the NumPy reference and the simulator extend."""
