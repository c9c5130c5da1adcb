"""Where ann-benchmarks and BEIR keep each part. Importing this loads no numeric library."""

from contextlib import suppress
from pathlib import Path

from pcashrink.errors import InputError, listing
from pcashrink.extras import require

HDF5_SUFFIXES = (".hdf5", ".h5")
METRICS = {
    **dict.fromkeys(("angular", "cosine", "normalized"), "cosine"),
    **dict.fromkeys(("dot", "ip", "inner_product"), "dot"),
    **dict.fromkeys(("euclidean", "l2"), "euclidean"),
}


def ann_benchmark_keys(path: Path) -> dict[str, str]:
    """The keys that an HDF5 file with `train` and `test` gives itself. Any other file has none."""
    if path.suffix.lower() in HDF5_SUFFIXES:
        # The reader will explain a damaged file, or that h5py is missing.
        with suppress(OSError, InputError), require("h5py", "embeddings").File(path, "r") as file:
            if "train" in file:
                said = file.attrs.get("distance", "euclidean")
                distance = (said.decode() if isinstance(said, bytes) else str(said)).lower()
                keys = {"vectors": "train", "metric": METRICS.get(distance, distance)}
                return keys | ({"query_vectors": "test"} if "test" in file else {})
    return {}


def beir_folder(path: Path) -> Path | None:
    """This folder if it is one of BEIR's, or the one that these judgments belong to."""
    whole = path.absolute()
    folder = next((each.parent for each in (whole, whole.parent) if each.name == "qrels"), whole)
    return folder if texts_of(folder, "corpus") and (folder / "qrels").is_dir() else None


def texts_of(folder: Path, part: str) -> Path | None:
    """The file of BEIR's `corpus` or `queries`, which has their identifiers."""
    files = (folder / f"{part}.jsonl{packed}" for packed in ("", ".gz"))
    return next(filter(Path.is_file, files), None)


def judgment_files(path: Path) -> list[Path]:
    """The judgments and then, if they are BEIR's, the files that hold the identifiers."""
    if (folder := beir_folder(path)) is None:
        if path.is_dir():
            raise InputError(
                f"the folder {path.name!r} lacks BEIR's corpus.jsonl or qrels; give `relevance` "
                "such a folder, or a file of judgments"
            )
        return [path]
    texts = [file for part in ("corpus", "queries") if (file := texts_of(folder, part))]
    if not path.is_dir():
        return [path, *texts]
    splits = sorted((folder / "qrels").glob("[!.]*.tsv"))
    if len(chosen := [file for file in splits if file.stem == "test"] or splits) != 1:
        found = listing(file.name for file in splits) or "no .tsv file"
        raise InputError(f"{folder.name}/qrels holds {found}; set `relevance` to one file")
    return [*chosen, *texts]
