"""Facts about the IR that rules share. Nothing here edits it."""
