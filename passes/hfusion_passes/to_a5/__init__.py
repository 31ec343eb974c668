"""The back end: from loops to DMA and vector functions. One entry for each pass."""
