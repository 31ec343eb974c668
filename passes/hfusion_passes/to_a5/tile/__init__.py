"""From loops over any memory to tiles in UB, moved by DMA."""
