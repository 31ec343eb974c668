"""The flags that keep the pipes in order."""
