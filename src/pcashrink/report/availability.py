"""Which figures apply to some results. A page lists them without drawing them."""

from collections.abc import Callable

from pcashrink.errors import InputError
from pcashrink.report.captions import DATASET_CAPTIONS, STUDY_CAPTIONS, Caption
from pcashrink.report.curves import measures_of
from pcashrink.report.frames import distinct, filled
from pcashrink.report.results import DatasetReport, StudyReport

ERROR, SHRINKAGE = "reconstruction_error", "mean_shrinkage"
MOST_BIPLOT_COLUMNS = 40


def captions_of(report: DatasetReport | StudyReport) -> dict[str, Caption]:
    return DATASET_CAPTIONS if isinstance(report, DatasetReport) else STUDY_CAPTIONS


def applies(name: str, report: DatasetReport | StudyReport) -> bool:
    if name not in (known := captions_of(report)):
        raise InputError(f"there is no figure {name!r}; choose from {', '.join(known)}")
    if isinstance(report, DatasetReport):
        return bool(_OF_DATASET[name](report))
    return bool(_OF_STUDY[name](report))


def does_not_apply(name: str) -> InputError:
    return InputError(f"the figure {name!r} does not apply to this data; ask for another")


def _has_aim(report: DatasetReport) -> bool:
    return bool(measures_of(report, report.answer["scaling"], report.answer["aim"]))


def _has_indexes(report: DatasetReport) -> bool:
    return len(filled(report.rows("search", report.answer["scaling"]), "recall")) > 0


def _has_both_stages(report: DatasetReport) -> bool:
    return len(distinct(report.rows("column_correlations", report.answer["scaling"]), "stage")) > 1


def _has_two_pairs(report: DatasetReport) -> bool:
    tables = (report.rows(table, report.answer["scaling"]) for table in ("collisions", "pairs"))
    return report.answer["rank"] > 1 and all(map(len, tables))


def _can_truncate(report: DatasetReport) -> bool:
    return all(report.listed(scaling) > 1 for scaling in report.scalings)


def _view_of_columns(report: DatasetReport) -> str | None:
    """The figure by which the data's field shows what its components are made of."""
    dataset, scaling = report.dataset, report.answer["scaling"]
    names = dataset["feature_names"]
    if len(report.rows("loading_lines", scaling)):
        return "loading_lines"
    if len(names) <= MOST_BIPLOT_COLUMNS and report.listed(scaling) > 1 and not dataset["cells"]:
        return "biplot" if report.answer["metric"] == "euclidean" else None
    are_only_numbered = len({name.rstrip("0123456789") for name in names}) == 1
    return None if are_only_numbered and not dataset["cells"] else "top_loadings"


_OF_DATASET: dict[str, Callable[[DatasetReport], object]] = {
    "answer": _has_aim,
    "biplot": lambda report: _view_of_columns(report) == "biplot",
    "loading_lines": lambda report: _view_of_columns(report) == "loading_lines",
    "top_loadings": lambda report: _view_of_columns(report) == "top_loadings",
    "scree": lambda report: True,
    "label_variance": lambda report: report.by_scaling("spectrum", "label_variance"),
    "curves": lambda report: True,
    "frontier": _has_indexes,
    "error_shrinkage": _can_truncate,
    "accuracy_correlations": lambda r: _can_truncate(r) and r.by_scaling("accuracy", "accuracy"),
    "neighbors": lambda report: report.by_scaling("neighbors", "recall"),
    "class_shrinkage": lambda report: report.by_scaling("shrinkage", "between_class_relative"),
    "methods": lambda report: report.by_scaling("methods", "method"),
    "ppca": lambda report: report.by_scaling("ppca", "log_likelihood"),
    "collapse": _has_two_pairs,
    "shepard": lambda report: report.by_scaling("pairs", "distance"),
    "bound": lambda report: _can_truncate(report) and report.by_scaling("pairs", "distance"),
    "plane": lambda report: True,
    "column_correlations": _has_both_stages,
    "loadings": lambda report: report.by_scaling("loadings", "loading"),
}
_OF_STUDY: dict[str, Callable[[StudyReport], int]] = {
    "error_shrinkage_across": lambda report: len(report.correlations(ERROR, SHRINKAGE)),
    "forest_error": lambda report: len(report.correlations(ERROR, "accuracy")),
    "forest_shrinkage": lambda report: len(report.correlations(SHRINKAGE, "accuracy")),
    "baselines": lambda report: len(report.correlations(ERROR, "accuracy", with_controls=False)),
    "losses": lambda report: len(report.losses()),
    "predictors": lambda report: len(filled(report.tables["predictors"], "spearman")),
}
