"""One plot of a figure, and the looks of what is drawn in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import cycle
from typing import Literal

import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import QuadMesh
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from numpy.typing import ArrayLike

from pcashrink.arrays import Array
from pcashrink.report.figures.rulers import Ruler, Span
from pcashrink.report.palette import COLOURS, GREY, INK
from pcashrink.report.words import label

MARKERS = "os^Dv<>"


@dataclass(frozen=True)
class Look:
    """How a line or points are drawn. A look with a label enters the figure's key."""

    colour: str = INK
    label: str = ""
    line: Literal["-", "--", "-.", ":", ""] = "-"
    marker: str = ""
    width: float = 0.9
    size: float = 2.4
    hollow: bool = False
    alpha: float = 1.0
    layer: float = 2
    image: bool = False

    def draw(self, x: ArrayLike, y: ArrayLike) -> Line2D:
        return Line2D(
            np.atleast_1d(x),
            np.atleast_1d(y),
            color=self.colour,
            linestyle=self.line or "None",
            linewidth=self.width,
            marker=self.marker or "None",
            markersize=self.size,
            markerfacecolor="none" if self.hollow else self.colour,
            markeredgewidth=0.6 if self.hollow else 0,
            alpha=self.alpha,
            zorder=self.layer,
            rasterized=self.image,
        )


RULE = Look(GREY, width=0.4, layer=1)


def series(names: list[str]) -> dict[str, Look]:
    """The looks of models, methods or the like. Markers tell them apart in black and white."""
    marker = dict(zip(sorted(names), cycle(MARKERS)))
    return {name: Look(COLOURS[name], label(name), marker=marker[name], size=2.8) for name in names}


class Panel:
    """Collects what is drawn. Its spans may change until the sheet asks for the artists."""

    def __init__(self, key: dict[str, Look]) -> None:
        self.key = key
        self.title, self.x, self.y = "", Ruler(), Ruler()
        self.xs, self.ys = Span(), Span()
        self._drawn: list[Callable[[], Artist]] = []

    def artists(self) -> list[Artist]:
        """In coordinates that run from 0 to 1 across the panel."""
        return [draw() for draw in self._drawn]

    def plot(self, x: ArrayLike, y: ArrayLike, look: Look) -> None:
        self._add(x, y, look, lambda: look.draw(self.xs.place(x), self.ys.place(y)))

    def cloud(self, x: ArrayLike, y: ArrayLike, look: Look, among: int = 0) -> None:
        """Up to thousands of points. Many become an image, which leaves the PDF small."""
        many = (among or np.size(x)) > 500
        self._enter(look)
        self.plot(x, y, replace(look, line="", size=1.7 if many else 2.6, alpha=0.65, image=many))

    def spans(self, x: ArrayLike, y: ArrayLike, colour: str) -> None:
        """Separate strokes, as one line with gaps. `x` and `y` each hold starts, then ends."""
        xs, ys = (
            np.vstack([ends, np.full(np.shape(ends)[1], np.nan)]).T.ravel() for ends in (x, y)
        )
        self.plot(xs, ys, Look(colour, width=0.6))

    def level(self, y: float, look: Look) -> None:
        self._add([], y, look, lambda: look.draw([0, 1], self.ys.place([y, y])))

    def upright(self, x: float, look: Look) -> None:
        self._add(x, [], look, lambda: look.draw(self.xs.place([x, x]), [0, 1]))

    def shade(self, x: ArrayLike, y: ArrayLike, colour: str, alpha: float = 1.0) -> None:
        def polygon() -> Artist:
            corners = np.column_stack([self.xs.place(x), self.ys.place(y)])
            return Polygon(corners, color=colour, alpha=alpha, linewidth=0)

        self._add(x, y, Look(), polygon)

    def cells(self, colours: Array) -> None:
        """A grid of RGBA colours that fills the panel, counted from 1 at the top left."""
        rows, columns, _ = colours.shape
        self.xs.fixed, self.ys.fixed = (0.5, columns + 0.5), (rows + 0.5, 0.5)
        corners = np.dstack(
            np.meshgrid(np.linspace(0, 1, columns + 1), np.linspace(1, 0, rows + 1))
        )
        mesh = QuadMesh(corners, facecolors=colours.reshape(-1, 4), antialiased=False, linewidth=0)
        mesh.set_rasterized(True)
        self._drawn.append(lambda: mesh)

    def _add(self, x: ArrayLike, y: ArrayLike, look: Look, draw: Callable[[], Artist]) -> None:
        self.xs.cover(x)
        self.ys.cover(y)
        self._enter(look)
        self._drawn.append(draw)

    def _enter(self, look: Look) -> None:
        if look.label:
            self.key.setdefault(look.label, look)
