"""Measures tf_sliding beside its peers. Run `python -m benchmarks`."""
