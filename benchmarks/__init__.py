"""The measurements behind docs/benchmarks.md. Run `python -m benchmarks --help` from the repository's root."""
