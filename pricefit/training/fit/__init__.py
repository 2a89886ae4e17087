"""Fit one design to a dataset, with its folds."""
