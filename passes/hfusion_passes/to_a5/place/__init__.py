"""Where each buffer is in UB, and for how long."""
