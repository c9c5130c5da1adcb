"""Results folders of earlier versions, as entries for the manifests.

Version 0.1 kept no record, so its files go by how they begin. Version 0.2 kept a `.made` file for
each result.
"""

import re
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from pcashrink.digests import sha256
from pcashrink.folder.layout import (
    DATASETS,
    OUTDATED,
    PARTIAL,
    RECORD,
    RESULTS,
    STAMP,
    remove_empty_folders,
)
from pcashrink.folder.manifest import Entry, check_fields, read_record_file

MARK = RECORD / "README.md"  # of a folder that needs no migration
MARK_OF_0_2 = RECORD / "README"
EXPLANATION = "What pcashrink wrote in results/, and from what. Keep this with the results.\n"
FIELDS_OF_0_2 = {
    **{"rule": str, "wildcards": dict, "settings": str, "inputs": dict},
    **{"size": int, "content": str, "shown": list},
}
LARGEST_HASHED_BY_0_2 = 2**25  # bytes; it knew a larger file by its size
NEW_IN_0_2 = ("answers.csv", "datasets/*/answer.json", "datasets/*/work/X.npy")

PAGE = r'<!doctype html>\n<html lang="en">\n(<.*\n){4}<title>What PCA costs'
DESCRIPTION = r'\{\n  "source": \{\n    "kind": '
PAIRS = "scaling,k,first,second,distance,projected_distance,shrinkage,residual_bound,"
CORRELATIONS = "scaling,classifier,x,y,points,pearson,pearson_low,pearson_high,"
ARRAYS = r"(raw|standardized)\b"  # an .npz goes by the name of its first array

OF_A_STUDY = {
    "summary.csv": "dataset,scaling,classifier,rows,features,rank,r_error_shrinkage,",
    "correlations.csv": f"dataset,{CORRELATIONS}",
    "losses.csv": "dataset,scaling,classifier,k,accuracy_loss,relative_error,",
    "rules.csv": "scaling,rule,datasets,median_share_of_rank,",
    "claims.json": r'\{\n  "datasets": \d+,\n  "strong": ',
    "provenance.json": r'\{\n  "versions": \{\n    "python": .*\n    "pcashrink": ',
    "report.html": PAGE,
}
OF_A_DATASET = {
    "accuracy.csv": "scaling,classifier,k,scored_rows,accuracy,accuracy_se,",
    "choices.csv": "scaling,rule,k,explained_variance,mean_relative_shrinkage,",
    "collisions.csv": PAIRS,
    "column_correlations.csv": "scaling,stage,x,y,correlation\n",
    "correlations.csv": CORRELATIONS,
    "folds.csv": "row,repeat,fold\n",
    "loadings.csv": "scaling,component,feature,loading\n",
    "methods.csv": "scaling,method,k,pairs,mean_shrinkage,",
    "neighbors.csv": "scaling,k,queries,recall,trustworthiness,",
    "pairs.csv": PAIRS,
    "plane.csv": "scaling,row,pc_1",
    "ppca.csv": "scaling,k,noise_variance,log_likelihood\n",
    "shrinkage.csv": "scaling,k,pairs,exact,mean_shrinkage,",
    "spectrum.csv": "scaling,k,eigenvalue,explained_variance,reconstruction_error\n",
    "theorems.csv": "scaling,check,holds,worst,tolerance,",
    "dataset.json": DESCRIPTION,
    "report.html": PAGE,
    r"projections/(raw|standardized)/k\d+.csv": "row,pc_1",
    r"projections/(raw|standardized)/k\d+.npz": "format_version",
    "work/description.json": DESCRIPTION,
    "work/size.json": r'\{\n  "rows": \d+,\n  "features": ',
    "work/download.json": r'\{\n  "format_version": 1,\n  "uci_id": ',
    "work/download.csv": "",
    "work/prepared.npz": "X.npy",
    "work/(pca|scores).npz": ARRAYS,
    r"work/(tallies|(shrinkage|neighbors|cross_validate)_\d+_of_\d+).npz": f"{ARRAYS}|$",
}
STUDY_FIGURES = "error_shrinkage_across|forest_error|forest_shrinkage|losses"
DATASET_FIGURES = (
    "scree|curves|error_shrinkage|accuracy_correlations|neighbors|class_shrinkage|methods|ppca|"
    "collapse|shepard|bound|plane|column_correlations|loadings"
)


def earlier_entries(folder: Path) -> list[Entry] | None:
    """What earlier versions wrote in a study's folder. None if that has been migrated.

    No code is as it was then, so every such result is out of date, and needs no more than its
    sha256 to be known as ours.
    """
    if (folder / MARK).exists():
        return None
    contents = dict(_recorded_by_0_2(folder))
    if not (folder / MARK_OF_0_2).exists():
        if not contents and any(any((folder / RESULTS).glob(name)) for name in NEW_IN_0_2):
            return None  # the record is lost. Going by beginnings would overwrite users' edits
        contents = {path: sha256(folder / path) for path in _written_by_0_1(folder)} | contents
    return [Entry({path: content}) for path, content in contents.items()]


def mark_migrated(folder: Path) -> None:
    record = folder / RECORD
    record.mkdir(parents=True, exist_ok=True)
    (folder / MARK).write_text(EXPLANATION, encoding="utf-8")
    for file in folder / MARK_OF_0_2, *record.rglob("*.made"):
        file.unlink(missing_ok=True)
    remove_empty_folders(record)


def looks_like_ours(folder: Path, dataset: str | None) -> bool:
    """Whether a dataset's folder, or the study's, holds a file that begins as one of ours does."""
    if dataset is None:
        return any(_recognised(folder / RESULTS, OF_A_STUDY))
    return any(_recognised(folder / DATASETS / dataset, OF_A_DATASET))


def _recorded_by_0_2(folder: Path) -> Iterator[tuple[str, str]]:
    for note in (folder / RECORD).rglob("*.made"):
        check_fields(stored := read_record_file(note), FIELDS_OF_0_2, note)
        path = (RESULTS / note.relative_to(folder / RECORD).with_suffix("")).as_posix()
        if (file := folder / path).is_dir():  # a job's own figures, which had no notes
            names = (Path(shown).name for shown in stored["shown"])
            yield from ((f"{path}/{n}", sha256(file / n)) for n in names if (file / n).is_file())
        elif file.is_file():
            by_size = file.stat().st_size == stored["size"] > LARGEST_HASHED_BY_0_2
            yield path, sha256(file) if by_size else stored["content"]


def _written_by_0_1(folder: Path) -> Iterator[str]:
    places = [(folder / each, OF_A_STUDY, STUDY_FIGURES) for each in (RESULTS, PARTIAL, OUTDATED)]
    places += [(each, OF_A_DATASET, DATASET_FIGURES) for each in (folder / DATASETS).glob("*/")]
    for place, beginnings, figures in places:
        known = list(_recognised(place, beginnings))
        if known:
            known += _figures(place / "figures", figures)
        yield from (file.relative_to(folder).as_posix() for file in known)


def _recognised(place: Path, beginnings: Mapping[str, str]) -> Iterator[Path]:
    for file in *place.glob("*"), *place.glob("work/*"), *place.glob("projections/*/*"):
        name = file.relative_to(place).as_posix()
        expected = (start for names, start in beginnings.items() if re.fullmatch(names, name))
        if file.is_file() and any(re.match(start, _beginning(file)) for start in expected):
            yield file


def _beginning(file: Path) -> str:
    if file.suffix == ".npz" and zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as archive:
            return next(iter(archive.namelist()), "")
    with file.open("rb") as stream:
        return stream.read(500).decode(errors="replace")


def _figures(folder: Path, names: str) -> list[Path]:
    """Each was drawn by Matplotlib twice, as PNG and as PDF."""
    figures = []
    for png in (file for file in folder.glob("*.png") if re.fullmatch(names, file.stem)):
        twins = [file for file in (png, png.with_suffix(".pdf")) if file.is_file()]
        if len(twins) == 2 or (folder / STAMP).exists():
            figures += [file for file in twins if b"Matplotlib" in file.read_bytes()]
    return figures + list(folder.glob(STAMP))
