"""Which operands become which values, and the solver for facts that follow them."""
