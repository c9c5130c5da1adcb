"""One look for every figure, and saving them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from pcashrink.report.captions import CAPTIONS
from pcashrink.report.fonts import font_families, plain
from pcashrink.report.words import label

Results = Mapping[str, Any]
Drawing = Callable[[Results], Figure | None]  # named after its figure; None if it does not apply

# Okabe and Ito's palette, with Paul Tol's muted colours where it runs out.
COLOURS = {
    "reconstruction_error": "#0072B2",
    "mean_shrinkage": "#D55E00",
    "knn": "#009E73",
    "lda": "#CC79A7",
    "naive_bayes": "#E69F00",
    "logistic": "#56B4E9",
    "svm": "#000000",
    "random_forest": "#999933",
    "pca": "#332288",
    "whitened": "#44AA99",
    "fisher": "#882255",
    "random": "#888888",
}
MARKERS = "os^Dv<"
INK, GREY = "#222222", "#888888"
WIDTH = 7.2  # inches: a journal's full text width
SETTINGS: dict[Any, Any] = {
    "text.parse_math": False,  # a column may be called $a_b$
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titley": 1.0,  # a fixed place spares a pass over every tick
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.2,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "savefig.dpi": 150,
}


class VisibleTicks(MaxNLocator):
    """Ticks take most of the drawing time, and the parent makes two more beyond the limits."""

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        margin = 1e-9 * (vmax - vmin)
        return [t for t in super().tick_values(vmin, vmax) if vmin - margin <= t <= vmax + margin]


def save_figures(
    drawings: Iterable[Drawing], results: Results, folder: Path, subject: str = ""
) -> None:
    folder.mkdir()
    mpl.rcdefaults()  # a user's own style would change the layout
    with mpl.rc_context(SETTINGS | {"font.family": font_families(folder.parent)}):
        for draw in drawings:
            if (figure := draw(results)) is None:
                continue
            name = draw.__name__
            title = CAPTIONS[name][0] + (f": {plain(subject)}" if subject else "")
            top = 1 - 0.08 / figure.get_figheight()
            figure.text(0.012, top, title, size=11.5, va="top")
            figure.savefig(folder / f"{name}.png", pil_kwargs={"compress_level": 2})
            figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})


def panels(
    rows: int,
    columns: int,
    height: float = 2.2,
    *,
    left: float = 0.75,
    right: float = 0.15,
    top: float = 0.6,
    bottom: float = 0.5,
    gap: tuple[float, float] = (0.85, 0.7),
) -> tuple[Figure, Any]:
    """A grid of axes with margins in inches. Fixed margins are much faster than a layout engine."""
    total = top + rows * height + (rows - 1) * gap[1] + bottom
    width = (WIDTH - left - right - (columns - 1) * gap[0]) / columns
    figure = Figure(figsize=(WIDTH, total))
    margins = {"left": left / WIDTH, "right": 1 - right / WIDTH}
    margins |= {"top": 1 - top / total, "bottom": bottom / total}
    margins |= {"wspace": gap[0] / width, "hspace": gap[1] / height}
    grid = figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins)
    for axes in grid.flat:
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_locator(VisibleTicks(5, steps=[1, 2, 2.5, 5, 10]))
            axis.set_major_formatter(tick)
    return figure, grid


def label_axes(axes: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Labels at a fixed distance, so that they line up from panel to panel."""
    width, height = np.divide(axes.bbox.size, axes.figure.dpi)
    axes.set(xlabel=x, ylabel=y, title=title)
    axes.xaxis.set_label_coords(0.5, -0.27 / height)
    axes.yaxis.set_label_coords(-0.54 / width, 0.5)


def k_axis(axes: Axes, rank: int) -> None:
    """Whole numbers; on a log scale for many components, where the first few matter most."""
    if rank > 40:
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
        ticks = [k for k in (1, 3, 10, 30, 100, 300, 1000, 3000) if k <= rank]
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_xlim(0.75, rank * 1.1)
    else:
        axes.xaxis.set_major_locator(
            VisibleTicks(5, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
        )
        axes.set_xlim(0.4, rank + 0.6)


def legend(figure: Figure, grid: Sequence[Axes], columns: int = 6) -> None:
    """One legend below the panels. They need a bottom margin of 0.8 inches."""
    entries: dict[str, Any] = {}
    for axes in grid:
        handles, labels = axes.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    if entries:
        figure.legend(list(entries.values()), list(entries), loc="lower center", ncols=columns)


def series(name: str) -> dict[str, Any]:
    """The colour, marker and label of a classifier or method. Markers tell them apart in print."""
    marker = MARKERS[(list(COLOURS).index(name) - 2) % len(MARKERS)]
    return {"color": COLOURS[name], "marker": marker, "label": label(name)}


def by_scaling(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return list(grouped(table, "scaling"))


def grouped(table: pd.DataFrame, column: str) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((str(key), rows) for key, rows in table.groupby(column, sort=False))


def tick(value: float, _: int) -> str:
    """At most about seven characters, to fit the fixed margins."""
    text = f"{value:.5g}" if value == 0 or 1e-3 <= abs(value) < 1e5 else f"{value:.2e}"
    digits, _e, exponent = text.partition("e")
    text = f"{float(digits):g}e{int(exponent)}" if exponent else text
    return text.replace("-", "−")
