"""What a single op is and does, read from its definition and its text."""
