"""What all figures share: their size, type, number formats, title and legend."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from io import BytesIO
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from pcashrink.arrays import Array
from pcashrink.report.figures.names import FONT, SIZE, font_families, shorten, text_width
from pcashrink.report.palette import GREY, INK, colour_of
from pcashrink.report.words import label, number

# Lengths are in points.
WIDTH = 252  # 3.5 inches, or 89 mm
MARGIN = 4
TITLE_SIZE = 9.5
LINE = 1.2 * SIZE
STEPS = [1, 2, 5, 10]
RC: dict[Any, Any] = {
    "figure.dpi": 180,
    "font.family": FONT,
    "font.size": SIZE,
    "text.parse_math": False,  # a column may be called $a_b$
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "pdf.compression": 1,
    **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor"), INK),
    **dict.fromkeys(("xtick.color", "ytick.color"), INK),
    **dict.fromkeys(("axes.linewidth", "xtick.major.width", "ytick.major.width"), 0.5),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 2),
    **dict.fromkeys(("xtick.major.pad", "ytick.major.pad", "axes.labelpad"), 2),
    **dict.fromkeys(("axes.spines.top", "axes.spines.right"), False),
    "axes.titlesize": SIZE,
    "axes.titlepad": 4,
    "axes.titley": 1.0,  # or Matplotlib measures the axes anew at every drawing
    "lines.linewidth": 0.9,
    "lines.markersize": 2.8,
    "lines.markeredgewidth": 0,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.labelspacing": 0.3,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1,
}
# Keywords of `Axes.plot`.
LineStyle = dict[str, Any]
RULE: LineStyle = {"color": GREY, "linewidth": 0.4, "zorder": 1}
GOAL: LineStyle = {"color": INK, "linestyle": "--", "linewidth": 0.6}
HOLLOW: LineStyle = {"markerfacecolor": "none", "markeredgewidth": 0.6, "linestyle": ""}
RING: LineStyle = HOLLOW | {"color": INK, "marker": "o", "markersize": 6}


class NotebookFigure(Figure):
    """A notebook shows a plain `Figure` only once pyplot has been loaded."""

    def _repr_png_(self) -> bytes:
        return png_bytes(self)


def house_style() -> AbstractContextManager[None]:
    """Sets the caller's own style aside, and then puts it back."""
    return matplotlib.style.context(["default", RC])


def png_bytes(figure: Figure) -> bytes:
    with house_style(), BytesIO() as file:
        figure.savefig(file, format="png")
        return file.getvalue()


def subplots(rows: int, columns: int, height: float = 105, **options: Any) -> tuple[Figure, Array]:
    """`height` is that of a row, with its labels. `finish` adds room for the title and legend."""
    figure = NotebookFigure(figsize=(WIDTH / 72, rows * height / 72))
    FigureCanvasAgg(figure)
    grid = figure.subplots(rows, columns, squeeze=False, **options)
    down = 4 if height < 130 else 6
    across = [1, 2, 3, 4, 5, 10] if columns > 1 else STEPS  # a narrow panel holds few labels
    for axes in grid.flat:
        axes.xaxis.set_major_locator(MaxNLocator(3 if columns > 1 else 5, steps=across))
        axes.yaxis.set_major_locator(MaxNLocator(down, steps=STEPS, min_n_ticks=3))
        axes.xaxis.set_major_formatter(as_number)
        axes.yaxis.set_major_formatter(as_number)
    return figure, grid


def as_number(value: float, _place: float | None = None) -> str:
    """Short enough for a narrow panel: 2e6 rather than 2000000."""
    digits, _, exponent = f"{value:z.5g}".partition("e")
    return (f"{digits}e{int(exponent)}" if exponent else digits).replace("-", "−")


def as_percent(value: float, _place: float | None = None) -> str:
    return number(100 * value, ".5g") + "%"


def log_ticks(axis: Axis, low: float, high: float) -> None:
    """Plain numbers on a logarithmic axis, fewer to the decade the more decades there are."""
    ratio = high / low
    multiples = (1,) if ratio > 150 else (1, 3) if ratio > 12 else (1, 2, 5)
    axis.set_major_locator(LogLocator(subs=multiples, numticks=6))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(as_number)


def name_rows(axes: Axes, labels: list[str], first: int = 0) -> None:
    places = range(first, first + len(labels))
    axes.tick_params("y", length=0)
    axes.set_yticks(places, labels, family=font_families(labels))


def series_styles(names: Iterable[str]) -> dict[str, LineStyle]:
    """For models, methods or the like. Markers tell them apart in black and white."""
    names = list(names)
    markers = dict(zip(sorted(names), cycle("os^Dv<>")))
    return {n: {"color": colour_of(n), "label": label(n), "marker": markers[n]} for n in names}


def plot_cloud(axes: Axes, x: Array, y: Array, among: int = 0, **style: Any) -> None:
    """Up to thousands of points. Many become an image, which leaves the PDF small."""
    many = (among or len(x)) > 500
    axes.plot(x, y, ls="", markersize=1.7 if many else 2.6, alpha=0.65, rasterized=many, **style)


def finish(figure: Figure, title: str, subject: str) -> None:
    """Adds the title and the legend, and lays the figure out once for every format."""
    _pin_blank_labels(figure)
    # Given any `rect`, the engine measures every panel twice.
    engine = TightLayoutEngine(pad=MARGIN / SIZE, h_pad=0.8, w_pad=1, rect=None)  # type: ignore[arg-type]
    engine.execute(figure)
    heading = _heading(title, subject)
    text = figure.suptitle(heading, size=TITLE_SIZE, family=font_families([heading]), ha="left")
    legend = _legend(figure)

    # The figure grows around its panels, so that a long legend cannot squeeze them.
    points = 72 / figure.dpi
    above = text.get_window_extent().height * points + MARGIN
    below = legend.get_window_extent().height * points + MARGIN if legend else 0
    inner, edges = 72 * figure.get_figheight(), figure.subplotpars
    height = below + inner + above
    bottom, top = ((below + inner * edge) / height for edge in (edges.bottom, edges.top))
    figure.set_figheight(height / 72)
    figure.subplots_adjust(bottom=bottom, top=top)
    text.set_position((MARGIN / WIDTH, 1 - MARGIN / height))


def _pin_blank_labels(figure: Figure) -> None:
    """Matplotlib measures the ticks at every drawing to place an axis's label, even a blank one."""
    for axes in figure.axes:
        if not axes.get_xlabel():
            axes.xaxis.set_label_coords(0.5, -0.15)
        if not axes.get_ylabel():
            axes.yaxis.set_label_coords(-0.2, 0.5)


def _heading(title: str, subject: str) -> str:
    if not subject or font_families([subject]) is None:
        return title
    room = WIDTH - 3 * MARGIN
    subject = shorten(subject, room * SIZE / TITLE_SIZE)
    fits = text_width(f"{title}: {subject}") * TITLE_SIZE / SIZE <= room
    return f"{title}: {subject}" if fits else f"{title}:\n{subject}"


def _legend(figure: Figure) -> Legend | None:
    """One for all the panels, below them."""
    handles: dict[str, Any] = {}
    entries = [axes.get_legend_handles_labels() for axes in figure.axes]
    for of_panel in sorted(entries, key=lambda each: -len(each[0])):  # the fullest sets the order
        for handle, text in zip(*of_panel, strict=True):
            handles.setdefault(text, handle)
    if not handles:
        return None
    legend = figure.axes[0].legend(
        handles.values(),
        handles,
        loc="lower center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=figure.transFigure,
        ncols=_legend_columns(list(handles)),
        prop={"family": font_families(handles)},
    )
    for text in legend.get_texts():
        if hasattr(text, "set_fontfeatures"):  # from Matplotlib 3.11, which sets ligatures
            text.set_fontfeatures(["-liga"])  # one "fi" would make a PDF embed the font twice
    for sample in legend.legend_handles:
        if isinstance(sample, Line2D):
            sample.set(markersize=np.clip(sample.get_markersize(), 3.6, 6.5), alpha=1)
    return legend


def _legend_columns(texts: list[str]) -> int:
    """As many as fit the figure's width."""
    widths = np.array([text_width(text) + 3.5 * SIZE for text in texts])  # with sample and gaps
    for count in range(len(texts), 1, -1):
        if sum(column.max() for column in np.array_split(widths, count)) <= WIDTH - MARGIN:
            return count
    return 1
