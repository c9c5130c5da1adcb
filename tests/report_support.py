"""Results blown up to awkward sizes, and the geometry of a drawn figure."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations, cycle

import pypdfium2 as pdfium

from pcashrink.folder.documents import read_results
from pcashrink.pipeline.reported import dataset_results, read_plain_table
from pcashrink.report.table import Table

GOALS = {"accuracy": 0.01, "recall": 0.9, "shrinkage": 0.05}
COLUMN = 89 / 25.4 * 72  # a journal's column, in points
LEGIBLE = 6  # points


def files_in(folder):
    return [(path.stem, str(path)) for path in folder.glob("*.*")]


def read_dataset(folder):
    search = list(folder.glob("search.csv"))
    return dataset_results(folder.name, dict(files_in(folder)) | {"search": search}, GOALS)


def read_study(folder):
    read = read_results(files_in(folder), read_plain_table)
    return read | {"levels": read["losses_by_level"]}


def awkward_names(count):
    """Names that differ only in their middle, in their end, or in a script that fonts may lack."""
    forms = cycle(
        [
            "mean_concentration_of_compound_{}_in_the_second_sample_of_the_day",
            "W" * 70 + "{}",
            "測定された温度の平均値その{}番目のセンサーによる",
            "Средняя концентрация вещества № {} в пробе воды из реки",
            "$a_{}$ <b>\n\\frac{{",
        ]
    )
    return [form.format(number) for number, form in zip(range(count), forms, strict=False)]


def with_rank(results, rank):
    """Every curve stretched over more components, with noise in the digits as real curves have."""

    def stretched(table, series):
        for rows in table.groups(series).values():
            for k in range(1, rank + 1):
                row = rows.rows[(k - 1) * len(rows) // rank]
                factor = 1 - (k * 7919 % 101) / 1e4
                yield {c: v * factor if type(v) is float else v for c, v in row.items()} | {"k": k}

    curves = dict.fromkeys(("spectrum", "shrinkage", "neighbors", "ppca"), "scaling")
    tables = dict(results.tables)
    for name, series in (curves | {"accuracy": "classifier", "methods": "method"}).items():
        parts = tables[name].groups("scaling").values()
        tables[name] = Table(row for part in parts for row in stretched(part, series))
    return replace(results, tables=tables, answer=results.answer | {"rank": rank})


def with_names(results, classes, features):
    """As many classes and columns as there are names."""
    tables, scalings = dict(results.tables), list(results.ranks)
    named = zip(tables["plane"], cycle(classes))
    tables["plane"] = Table({**row, "class": name} for row, name in named)
    tables["loadings"] = Table(
        {"scaling": scaling, "component": component, "feature": name, "loading": 0.3}
        for scaling in scalings
        for component in range(1, 7)
        for name in features
    )
    tables["column_correlations"] = Table(
        {"scaling": scaling, "stage": stage, "x": x, "y": y, "correlation": float(x == y)}
        for scaling in scalings
        for stage in ("before", "after")
        for x in features
        for y in features
    )
    dataset = results.dataset | {"classes": dict.fromkeys(classes, 4)}
    return replace(results, tables=tables, dataset=dataset)


def with_datasets(study, dataset, names):
    """A study in which one dataset's rows stand under each of the names."""
    return {
        key: Table(
            {**row, "dataset": name} for name in names for row in table.where(dataset=dataset)
        )
        for key, table in study.items()
        if isinstance(table, Table) and table.filled("dataset")
    }


@dataclass(frozen=True)
class Label:
    text: str
    size: float
    left: float
    bottom: float
    right: float
    top: float
    baseline: float

    def touches(self, other):
        apart_x = self.right <= other.left or other.right <= self.left
        return not (apart_x or self.top <= other.bottom or other.top <= self.bottom)


def labels_in(pdf):
    """The page's width and height, and each piece of its text with the box that its ink fills."""
    with pdfium.PdfDocument(pdf) as document:
        page = document[0]
        pieces = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_TEXT], textpage=page.get_textpage())
        labels = [
            Label(p.extract().strip(), p.get_font_size(), *p.get_bounds(), p.get_matrix().f)
            for p in pieces
        ]
        return page.get_size(), labels


def lines_in(pdf):
    """The text on each baseline. A PDF cuts a label wherever its font changes."""
    lines = defaultdict(str)
    for label in labels_in(pdf)[1]:
        lines[round(label.baseline, 1)] += label.text
    return list(lines.values())


def faults_in(pdf):
    (width, height), labels = labels_in(pdf)
    assert len(labels) > 3
    faults = [f"{a.text!r} touches {b.text!r}" for a, b in combinations(labels, 2) if a.touches(b)]
    for label in labels:
        if min(label.left, label.bottom, width - label.right, height - label.top) < 0:
            faults.append(f"{label.text!r} leaves the figure")
        if label.size * COLUMN / width < LEGIBLE:
            faults.append(f"{label.text!r} is too small")
    return [f"{pdf.name}: {fault}" for fault in faults]
