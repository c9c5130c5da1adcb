"""A figure one journal column wide: a title, a grid of panels and a key.

Every label is measured and given its room, in points from the top left corner, so none can touch
another or leave the figure. Matplotlib's own axes, ticks and legends took two thirds of the drawing
time, and its layout engines draw everything once more, so it is given plain lines and text.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D, Bbox, BboxTransformTo, TransformedBbox

from pcashrink.report.figures.fonts import SIZE, font_for, text_width
from pcashrink.report.figures.labels import wrap
from pcashrink.report.figures.panel import Look, Panel
from pcashrink.report.figures.rulers import Marks
from pcashrink.report.palette import INK

WIDTH = 252.0  # 3.5 inches, or 89 mm
MARGIN, GAP, TICK, SAMPLE = 4.0, 9.0, 2.0, 13.0
TITLE_SIZE = 8.0
LEADING = 1.25
LINE = LEADING * SIZE


class Sheet:
    def __init__(self, rows: int, columns: int, height: float = 78) -> None:
        """`height` is that of one panel, in points."""
        self.figure, self.height = Figure(), height
        self.key: dict[str, Look] = {}
        self.rows = [[Panel(self.key) for _ in range(columns)] for _ in range(rows)]
        self.columns = [list(column) for column in zip(*self.rows, strict=True)]
        self._unit = Affine2D()  # from points to shares of the figure, once its height is known
        self._points = self._unit + self.figure.transFigure
        self._strokes: list[tuple[float, float]] = []

    def share_y(self, panels: Sequence[Panel]) -> None:
        lows, highs = zip(*(panel.ys.limits for panel in panels), strict=True)
        for panel in panels:
            panel.ys.fixed = min(lows), max(highs)

    def finish(self, title: str) -> Figure:
        top = self._paragraph(title, MARGIN, MARGIN, WIDTH - 2 * MARGIN, TITLE_SIZE, "left") + 4
        lefts, width = self._place_columns()
        for place, row in enumerate(self.rows):
            top = self._headings([panel.title for panel in row], lefts, width, top) + 4
            for column, left in enumerate(lefts):
                self._fill(row[column], Bbox.from_bounds(left, top, width, self.height))
                self._y_ruler(row, column, left, top)
            top = self._x_rulers(place, lefts, width, top + self.height) + 3
        total = self._draw_key(top + 1) + MARGIN
        self._add(Look(width=0.5).draw(*np.reshape(self._strokes, (-1, 2)).T))
        self.figure.set_size_inches(WIDTH / 72, total / 72)
        self._unit.scale(1 / WIDTH, -1 / total).translate(0, 1)
        return self.figure

    def _fill(self, panel: Panel, box: Bbox) -> None:
        frame = TransformedBbox(box, self._points)
        inside = BboxTransformTo(frame)
        for artist in panel.artists():
            artist.set_transform(inside)
            artist.set_clip_box(frame)
            self.figure.add_artist(artist)

    def _place_columns(self) -> tuple[list[float], float]:
        """The left edge of each column, past the room for its rulers, and their common width."""
        gutters = [
            sum(self._y_room(column)) + GAP * (column > 0) for column in range(len(self.columns))
        ]
        width = (WIDTH - MARGIN - GAP - sum(gutters)) / len(gutters)
        return (MARGIN + np.cumsum(gutters) + width * np.arange(len(gutters))).tolist(), width

    def _y_marks(self, panel: Panel) -> Marks:
        return panel.y.marks(panel.ys, self.height, lambda y, _: (y, y + 1.15 * SIZE))

    def _y_text(self, row: list[Panel], column: int) -> tuple[str, Marks]:
        """A panel's label and ticks, less what its left neighbour has said already."""
        label, marks = row[column].y.label, self._y_marks(row[column])
        if column and label == row[column - 1].y.label:
            label = ""
            if marks == self._y_marks(row[column - 1]):
                marks = dict.fromkeys(marks, "")
        return wrap(label, self.height + 4), marks

    def _y_room(self, column: int) -> tuple[float, float]:
        """The widths that a column's labels and its ticks take."""
        labels, marks = zip(*(self._y_text(row, column) for row in self.rows), strict=True)
        lines = max(len(label.splitlines()) for label in labels)
        ticks = max((text_width(text) for each in marks for text in each.values()), default=0)
        return (LINE * lines + 2 if lines else 0), ticks + 2 * TICK

    def _y_ruler(self, row: list[Panel], column: int, left: float, top: float) -> None:
        label, marks = self._y_text(row, column)
        bottom = top + self.height
        for place, text in marks.items():
            self._text(text, left - 2 * TICK, bottom - place + 0.35 * SIZE, "right")
            if row[column].y.line:
                self._stroke(left - TICK, bottom - place, left, bottom - place)
        if row[column].y.line:
            self._stroke(left, top, left, bottom)
        edge = left - self._y_room(column)[1] - 2 - 0.3 * SIZE
        for place, line in enumerate(reversed(label.splitlines())):
            self._text(line, edge - place * LINE, top + self.height / 2, turn=90)

    def _x_rulers(self, place: int, lefts: list[float], width: float, top: float) -> float:
        """Draws a row's horizontal rulers, silent where the next row has the same."""
        row, below = self.rows[place], self.rows[place + 1 : place + 2]
        marks = [self._x_marks(panel, width) for panel in row]
        silent = any(
            [(p.x.label, m) for p, m in zip(row, marks, strict=True)]
            == [(p.x.label, self._x_marks(p, width)) for p in next_row]
            for next_row in below
        )
        for panel, left, ticks in zip(row, lefts, marks, strict=True):
            if panel.x.line:
                self._stroke(left, top, left + width, top)
            for along, text in ticks.items():
                if panel.x.line:
                    self._stroke(left + along, top, left + along, top + TICK)
                x = left + _centre(along, text, width)
                self._text("" if silent else text, x, top + TICK + 1 + SIZE)
        if silent:
            return top + TICK
        return self._headings([p.x.label for p in row], lefts, width, top + TICK + LINE + 2)

    def _x_marks(self, panel: Panel, width: float) -> Marks:
        def room(along: float, text: str) -> tuple[float, float]:
            centre, reach = _centre(along, text, width), text_width(text) / 2 + 2
            return centre - reach, centre + reach

        return panel.x.marks(panel.xs, width, room)

    def _headings(self, texts: list[str], lefts: list[float], width: float, top: float) -> float:
        """A text for each column, or one across neighbours that share it. Gives their bottom."""
        bottom = top
        for text, shared in groupby(zip(texts, lefts, strict=True), key=lambda pair: pair[0]):
            edges = [left for _, left in shared]
            room = edges[-1] + width - edges[0] + GAP
            bottom = max(bottom, self._paragraph(text, edges[0] - GAP / 2, top, room))
        return bottom

    def _draw_key(self, top: float) -> float:
        widths = {text: SAMPLE + 3 + text_width(text) + 7 for text in self.key}
        room = WIDTH - 2 * MARGIN + 7
        if len(widths) > 8:  # a long key is easier to search in columns
            widths = dict.fromkeys(widths, max(widths.values()))
        lines = _lines(widths, room)
        for line in lines:
            ruled = lines[0] if len(widths) > 8 else line
            left = MARGIN + (room - sum(widths[text] for text in ruled)) / 2
            for text in line:
                self._sample(self.key[text], left, top + 0.65 * SIZE)
                self._text(text, left + SAMPLE + 3, top + SIZE, "left")
                left += widths[text]
            top += LINE + 0.5
        return top

    def _sample(self, look: Look, left: float, y: float) -> None:
        line = replace(look, size=float(np.clip(look.size, 3.6, 6.5)), alpha=1).draw(
            left + SAMPLE * np.array([0, 0.5 if look.line else 0.8, 1]), [y] * 3
        )
        line.set_markevery([1])
        self._add(line)

    def _paragraph(
        self,
        text: str,
        left: float,
        top: float,
        room: float,
        size: float = SIZE,
        side: str = "center",
    ) -> float:
        for line in wrap(text, room, size).splitlines():
            self._text(line, left + room / 2 * (side == "center"), top + size, side, size)
            top += LEADING * size
        return top

    def _text(
        self, text: str, x: float, y: float, side: str = "center", size: float = SIZE, turn: int = 0
    ) -> None:
        """One line, by its baseline."""
        if text:
            self.figure.text(
                *(x, y, text),
                transform=self._points,
                fontproperties=font_for(text, size),
                color=INK,
                horizontalalignment=side,
                rotation=turn,
                rotation_mode="anchor",
            )

    def _stroke(self, x0: float, y0: float, x1: float, y1: float) -> None:
        self._strokes += [(x0, y0), (x1, y1), (np.nan, np.nan)]

    def _add(self, line: Line2D) -> None:
        line.set_transform(self._points)
        self.figure.add_artist(line)


def _centre(along: float, text: str, width: float) -> float:
    """A label at either end of a ruler moves in, rather than reach under the next panel."""
    reach = text_width(text) / 2 - GAP / 2
    return min(max(along, reach), width - reach)


def _lines(widths: dict[str, float], room: float) -> list[list[str]]:
    lines: list[list[str]] = []
    for text, width in widths.items():
        if not lines or sum(widths[each] for each in lines[-1]) + width > room:
            lines.append([])
        lines[-1].append(text)
    return lines
