"""Measures versions of a model on a real back end: `--compare`, `--diagnose` and `--repair`."""
