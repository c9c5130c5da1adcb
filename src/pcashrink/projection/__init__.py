"""Scaling, PCA and the projections that it is compared with."""
