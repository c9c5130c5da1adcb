"""Figures of made-up results: awkward sizes and names, fonts, and the caller's Matplotlib."""

import io
import subprocess
import sys
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen
from matplotlib.font_manager import fontManager
from matplotlib.image import imread
from report_support import (
    awkward_names,
    faults_in,
    legend_of,
    made_up_dataset,
    made_up_study,
    row_names,
)

from pcashrink.report.captions import STUDY_CAPTIONS
from pcashrink.report.figures import draw, save_figure

pytestmark = pytest.mark.filterwarnings("error:Glyph", "error:Tight layout")


@pytest.fixture
def bundled_fonts(monkeypatch):
    """As on a machine with no fonts but Matplotlib's."""
    own = [font for font in fontManager.ttflist if font.fname.startswith(mpl.get_data_path())]
    monkeypatch.setattr(fontManager, "ttflist", own)


@pytest.fixture
def japanese_font(bundled_fonts, tmp_path):
    """Installs a font in which 日 and 本 are triangles."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((450, 800))
    pen.lineTo((900, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "triangle"], pen.glyph())
    font = FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(dict.fromkeys(map(ord, "日本"), "triangle"))
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (1000, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Triangles", "styleName": "Regular", "psName": "Triangles"})
    font.setupOS2()
    font.setupPost()
    font.save(tmp_path / "triangles.ttf")
    fontManager.addfont(tmp_path / "triangles.ttf")


def pixels(figure):
    figure.savefig(file := io.BytesIO(), format="rgba")
    return file.getvalue()


@pytest.mark.parametrize(("rank", "unit"), [(3, 1e-7), (40, 280), (400, 3e9)])
def test_any_number_of_components_and_any_unit_fit(rank, unit):
    report = made_up_dataset(rank, unit=unit)
    names = "answer", "scree", "label_variance", "curves", "error_shrinkage"
    assert [fault for name in names for fault in faults_in(draw(name, report))] == []


def test_many_classes_and_awkward_names_stay_distinct():
    classes, features = awkward_names(26), awkward_names(20)
    report = made_up_dataset(classes=classes, features=features, name=classes[1])
    plane, *heatmaps = (draw(name, report) for name in ("plane", "loadings", "column_correlations"))
    assert [fault for figure in (plane, *heatmaps) for fault in faults_in(figure)] == []
    assert len(set(legend_of(plane))) == 26
    assert [len(set(row_names(figure))) for figure in heatmaps] == [20, 20]


@pytest.mark.parametrize(("name", "columns"), [("biplot", 20), ("top_loadings", 50)])
def test_the_views_of_columns_fit_with_awkward_names(name, columns):
    report = made_up_dataset(classes=awkward_names(26), features=awkward_names(columns))
    assert faults_in(draw(name, report)) == []


def test_shortened_names_show_where_they_differ():
    names = [f"mean_concentration_of_compound_{n}_in_the_second_sample" for n in (7, 12, 13)]
    labels = row_names(draw("loadings", made_up_dataset(features=[*names, "hue", "hue "])))
    assert all(f"_{n}_" in label for n, label in zip((7, 12, 13), labels, strict=False))
    assert labels[3:] == ["4. hue", "5. hue"]


@pytest.mark.parametrize("count", [4, 40])
def test_few_and_many_datasets_stay_distinct(count):
    report = made_up_study(awkward_names(count))
    names = STUDY_CAPTIONS if count == 40 else ["error_shrinkage_across", "forest_error"]
    figures = {name: draw(name, report) for name in names}
    assert [fault for figure in figures.values() for fault in faults_in(figure)] == []
    assert len(set(row_names(figures["forest_error"]))) == count


def test_a_forest_puts_each_r_in_its_datasets_row_and_the_control_last():
    report = made_up_study(["a", "b", "c", "control"])
    figure = draw("forest_error", report)
    names = row_names(figure)
    marked = [line for line in figure.axes[0].lines if line.get_marker() != "None"]
    drawn = {(names[round(y)], r) for line in marked for r, y in line.get_xydata()}
    rows = report.tables["correlations"].query(
        "scaling == 'raw' and x == 'reconstruction_error' and y == 'accuracy'"
    )
    assert drawn == set(zip(rows["dataset"], rows["pearson"], strict=True))
    assert names[-1] == "control"


def test_the_check_of_geometry_can_fail():
    figure = draw("scree", made_up_dataset())
    for x, size in (0.5, 8), (0.52, 8), (0.99, 4):
        figure.text(x, 0.5, "label", size=size)
    faults = " ".join(faults_in(figure))
    assert all(kind in faults for kind in ("touches", "leaves", "too small"))


def test_japanese_is_drawn_in_an_installed_font(japanese_font, tmp_path):
    report = made_up_dataset(classes=["日本", "猫"], features=["x", "本日"], name="日")
    plane = draw("plane", report)
    assert legend_of(plane) == ["日本", "class 2"]
    assert plane.get_suptitle().endswith(": 日")
    save_figure(plane, tmp_path / "f.png", tmp_path / "f.pdf")
    assert b"Triangles" in (tmp_path / "f.pdf").read_bytes()
    loadings = draw("loadings", report)
    assert row_names(loadings) == ["x", "本日"]
    assert faults_in(loadings) == []


def test_without_a_font_japanese_gets_a_numbered_stand_in(bundled_fonts):
    report = made_up_dataset(classes=["Ωμέγα", "日本"], features=["x", "ё", "温度"], name="日本")
    plane = draw("plane", report)
    assert legend_of(plane) == ["Ωμέγα", "class 2"]
    assert plane.get_suptitle() == "The rows on the first axes"
    assert row_names(draw("loadings", report)) == ["x", "ё", "column 3"]
    assert "dataset 2" in row_names(draw("forest_error", made_up_study(["a", "日本"])))


@pytest.mark.parametrize("name", ["plane", "loadings"])
def test_a_figure_saved_later_looks_the_same_and_sets_no_formula(name, tmp_path):
    texts = ["$a_b$", "$\\bad{$"]
    figure = draw(name, made_up_dataset(classes=texts, features=texts, name=texts[1]))
    with mpl.rc_context({"font.size": 20, "text.parse_math": True, "xtick.labelsize": 20}):
        later = pixels(figure)
    save_figure(figure, tmp_path / "f.png", tmp_path / "f.pdf")
    assert later == np.uint8(np.round(255 * imread(tmp_path / "f.png"))).tobytes()
    assert (legend_of if name == "plane" else row_names)(figure) == texts


def test_the_callers_style_is_neither_used_nor_changed():
    plain = pixels(draw("answer", made_up_dataset()))
    with mpl.rc_context({"axes.grid": True, "font.size": 20, "figure.autolayout": True}):
        before = dict(mpl.rcParams.copy())
        figure = draw("answer", made_up_dataset())
        assert dict(mpl.rcParams.copy()) == before
    assert pixels(figure) == plain
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_files_are_one_column_wide_embed_their_font_and_repeat_exactly(tmp_path):
    for run in "ab":
        figure = draw("answer", made_up_dataset())
        save_figure(figure, tmp_path / f"{run}.png", tmp_path / f"{run}.pdf")
    for kind in "png", "pdf":
        assert (tmp_path / f"a.{kind}").read_bytes() == (tmp_path / f"b.{kind}").read_bytes()
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert b"/MediaBox [ 0 0 252 " in pdf  # points: 89 mm
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf
    assert b"Date" not in pdf


def test_the_answer_asks_only_for_what_it_shows():
    report, asked = made_up_dataset(), set()
    draw("answer", replace(report, rows=lambda *key: asked.add(key) or report.rows(*key)))
    assert asked == {("accuracy", "raw"), ("choices", "raw")}


def test_a_figure_that_does_not_apply_is_none_and_an_unknown_one_an_error():
    assert draw("frontier", made_up_dataset()) is None
    with pytest.raises(ValueError, match=r"no figure 'losses'; choose from answer, biplot"):
        draw("losses", made_up_dataset())


def test_imports_stay_light():
    code = """
import sys, pcashrink.report.captions
print(*{"numpy", "pandas", "matplotlib"} & set(sys.modules), end="")
import pcashrink.report.pages
print(*{"numba", "sklearn", "matplotlib.pyplot"} & set(sys.modules), end="")
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == ""
