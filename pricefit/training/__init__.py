"""A table and options in, a model out."""
