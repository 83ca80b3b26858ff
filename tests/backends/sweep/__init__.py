"""The sweep behind `make targets`: it finds out which casts and element types each back end runs."""
