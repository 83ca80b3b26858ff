"""Text to IR and back: parser, verifier and printers."""
