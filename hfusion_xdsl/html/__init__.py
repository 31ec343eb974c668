"""HTML for reports, kernels and the notebook's views."""
