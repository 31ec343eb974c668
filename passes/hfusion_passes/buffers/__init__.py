"""Passes over on-chip buffers and their views."""
