"""Figures for papers, one journal column wide."""
