"""The benchmarks of docs/performance.md. `run.py` is the command."""
