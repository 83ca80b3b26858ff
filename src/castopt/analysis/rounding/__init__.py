"""Whether a rounding may go."""
