"""The compiler's own IR: indices and elements, and what is known of each scalar op."""
