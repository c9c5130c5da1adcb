"""Folds, and held-out accuracy for every k."""
