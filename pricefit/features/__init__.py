"""Typed columns to design terms: learned once in training, replayed at prediction."""
