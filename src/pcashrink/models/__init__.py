"""Classifiers and regressors that predict for every k."""
