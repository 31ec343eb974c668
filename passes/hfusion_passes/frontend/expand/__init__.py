"""Rarer ops, written in terms of those that the other passes know."""
