"""Dataflow edges, which say which operands become which values, and the solver for facts along them."""
