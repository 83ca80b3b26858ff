"""What a single op is and does, read from its row and its text."""
