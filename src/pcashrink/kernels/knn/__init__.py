"""Exact nearest neighbours at every k, in one pass."""
