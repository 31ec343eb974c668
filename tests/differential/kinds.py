"""The kinds of random program."""

KINDS = {}
"""By name, a function that gives a strategy of `Case`s. It takes the names of features to leave out."""
