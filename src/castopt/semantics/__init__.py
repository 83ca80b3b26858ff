"""What casts mean, as pure functions that never touch the IR."""
