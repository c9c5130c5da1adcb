"""Correlations, verdicts and the choice of k."""
