"""Who reads and writes a buffer, and when."""
