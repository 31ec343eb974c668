"""Which memory each buffer is in, and how a kernel is launched."""
