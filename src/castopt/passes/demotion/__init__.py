"""Gives a whole module a narrower type: f32 to f16 or bf16, f64 to f32, or i64 to i32.

`edges` says which values change type together, and `policy` how casts are written and folded. `floats` and `integers`
choose what must become narrow and what must not. The solver decides the rest.
"""
