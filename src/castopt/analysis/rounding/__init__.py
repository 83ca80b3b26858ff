"""Whether a rounding may go.

dependence   the graph of what each value depends on, read from the transfers and the model of memory
search       the one search of that graph, and its budget
hazards      one function for each way in which a program can rely on a rounding
sources, recomputed, sensitivity, loops   what the hazards ask about values and ops
"""
