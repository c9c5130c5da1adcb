"""Figures for papers, one journal column wide."""

from pcashrink.report.figures.drawing import draw, require_figure, save_figure

__all__ = ["draw", "require_figure", "save_figure"]
