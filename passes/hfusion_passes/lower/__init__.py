"""From tensors to loops."""
