"""The meaning of the ops that all levels share: scalars, control flow and memrefs."""
