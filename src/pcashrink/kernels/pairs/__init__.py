"""Pairwise distances at every k, in one pass."""
