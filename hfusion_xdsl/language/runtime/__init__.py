"""What happens on the host when a kernel is launched on a grid (docs/triton.md)."""
