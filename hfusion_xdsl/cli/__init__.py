"""The commands `hfusion` and `hfusion-opt`."""
