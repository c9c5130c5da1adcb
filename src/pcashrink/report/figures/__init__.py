"""Figures for papers, one journal column wide."""

from pcashrink.report.figures.drawing import draw, save_figure

__all__ = ["draw", "save_figure"]
