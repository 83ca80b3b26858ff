"""What an integer value can be."""
