"""A compiler and simulator on xDSL for the Ascend A5 vector core."""
