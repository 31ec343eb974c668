"""Where each buffer lives, and the flags that keep the pipes in order."""
