"""Runs a program before and after it is changed, and says whether the two agree."""
