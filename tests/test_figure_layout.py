"""The parts that every figure is made of, checked on the drawn PDF and PNG."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from report_support import awkward_names, faults_in, labels_in

from pcashrink.report.figures.fonts import text_width
from pcashrink.report.figures.labels import fit_names
from pcashrink.report.figures.panel import Look
from pcashrink.report.figures.rulers import Ruler, Span
from pcashrink.report.figures.saving import DPI, save_figures
from pcashrink.report.figures.sheet import Sheet


def drawn(sheet, folder, subject=""):
    def scree(_):
        return sheet

    save_figures([scree], None, folder / "figures", subject)
    return folder / "figures/scree.pdf"


@pytest.mark.parametrize(("scale", "x", "text"), [("linear", 600, "600"), ("log", 10, "10")])
def test_a_point_stands_where_the_rulers_say(tmp_path, scale, x, text):
    sheet = Sheet(1, 1)
    (panel,) = sheet.rows[0]
    panel.xs, panel.y = Span(scale), Ruler(percent=True)
    panel.plot([1, 1000], [0, 1], Look(line=""))
    panel.plot(x, 0.5, Look("#ff0000", marker="o", size=5))
    panel.plot(x, 1, Look("#0000ff", marker="o", size=5))
    pdf = drawn(sheet, tmp_path)
    (_, height), labels = labels_in(pdf)
    ticks = {label.text: label for label in labels}
    pixels = np.array(Image.open(pdf.with_suffix(".png")).convert("RGB"), int)
    for colour, y in ((255, 0, 0), "50%"), ((0, 0, 255), "100%"):
        down, across = np.argwhere(np.abs(pixels - colour).sum(2) < 40).mean(0) * 72 / DPI
        assert across == pytest.approx((ticks[text].left + ticks[text].right) / 2, abs=1)
        assert height - down == pytest.approx((ticks[y].bottom + ticks[y].top) / 2, abs=1)


@pytest.mark.parametrize(
    "values", [(0, 0), (5, 5), (1e-30, 3e-30), (-4e17, 9e18), (1e6, 1e6 + 0.01), (np.nan, np.inf)]
)
def test_rulers_fit_numbers_of_any_size(tmp_path, values):
    sheet = Sheet(2, 2)
    for place, panel in enumerate(panel for row in sheet.rows for panel in row):
        panel.plot(values, values, Look(label=f"A line with a long name, number {place}"))
        panel.title, panel.x, panel.y = "A title " * 5, Ruler(f"x {place} " * 9), Ruler("y" * place)
    assert faults_in(drawn(sheet, tmp_path, "W" * 100)) == []
    marks = Ruler().marks(sheet.rows[0][0].ys, 78, lambda y, _: (y, y + 8)).values()
    assert len(set(marks)) == len(marks) >= 2


def test_the_check_of_geometry_can_fail(tmp_path):
    sheet = Sheet(1, 1)
    for x, size in (0.5, 8), (0.52, 8), (0.97, 4):
        sheet.figure.text(x, 0.5, "label", size=size)
    faults = " ".join(faults_in(drawn(sheet, tmp_path)))
    assert all(kind in faults for kind in ("touches", "leaves", "too small"))


def test_shortened_names_show_where_they_differ():
    names = [f"mean_concentration_of_compound_{n}_in_the_second_sample" for n in (7, 12, 13)]
    labels = fit_names([*names, "hue"], 90)
    assert labels["hue"] == "hue"
    assert all(f"_{n}_" in labels[name] for n, name in zip((7, 12, 13), names, strict=True))


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(max_size=5), max_size=8), st.sampled_from(["", "a very long name " * 5]))
def test_any_names_get_distinct_labels_that_fit(middles, padding):
    names = {padding + middle + padding for middle in middles} | {"a", "a ", *awkward_names(5)}
    labels = fit_names(sorted(names), 80)
    assert len(set(labels.values())) == len(names)
    assert max(map(text_width, labels.values())) <= 80.5
