"""The ranges of integer values."""
