"""Decides whether a rounding can be dropped, or the program relies on it.

dependence   the graph of what each value depends on, built from dataflow edges and the memory model
search       the one search of that graph, and its budget
hazards      one function for each way in which a program can rely on a rounding
sources, recomputed, sensitivity, loops   what the hazards ask about values and ops
"""
