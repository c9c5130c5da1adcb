"""A dataset's entry in a config: where its data comes from, how it is read, and its settings."""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from pcashrink.config.engines import unusable
from pcashrink.config.keys import Integer, Keys, Name, key
from pcashrink.config.reading import ReadOptions
from pcashrink.config.settings import Settings
from pcashrink.errors import listing

FILES = ("path", "labels", "queries", "relevance")  # the keys that name a user's file
TABLE_KEYS = ("target", "groups", "sha256")
FORMAT_KEYS = ("query_vectors", "transpose", "sheet", "encoding", "separator", "header")
FILE_KEYS = ("labels", "queries", "relevance", "vectors", "decimal", "layer", *FORMAT_KEYS)
SOURCES = ("bundled", "control", "uci", "path")
UNUSED = {  # the keys that are refused beside each source; "data" is a data frame or an array
    "bundled": FILE_KEYS + TABLE_KEYS,
    "control": FILE_KEYS + TABLE_KEYS,
    "uci": FILE_KEYS,
    "path": (),
    "data": (*FORMAT_KEYS, "sha256"),
}


class Source(Keys):
    """The keys that say where the data comes from."""

    name: Annotated[str, Field(pattern=r"^\w[\w.-]{0,79}$")] = key(
        "data",
        "Names the results folder. Up to 80 letters, digits, `_`, `-` and `.`, with no `-` or `.` "
        "first.",
    )
    bundled: Literal["iris", "wine", "breast_cancer", "digits", "diabetes"] | None = key(
        None,
        "Source: scikit-learn's copy of `iris`, `wine`, `breast_cancer`, `digits` or `diabetes`.",
    )
    control: Literal["isotropic", "low_rank", "hidden_signal"] | None = key(
        None,
        "Source: generated data with a known answer: `isotropic`, `low_rank` or `hidden_signal`.",
    )
    uci: Annotated[Integer, Field(ge=1)] | None = key(None, "Source: the id of a UCI dataset.")
    path: Name | None = key(
        None, "Source: a file, or a folder of vectors, relative to the working folder."
    )
    sha256: Annotated[str, Field(pattern="^[0-9a-fA-F]{64}$")] | None = key(
        None, "The 64 hexadecimal digits that the file or the download must have."
    )
    labels: Name | None = key(
        None, "A file of labels: `.npy`, one label a line, or a table with the column `target`."
    )
    queries: Name | None = key(None, "A file of query vectors.")
    relevance: Name | None = key(
        None,
        "A file of judgments: the query, the row and perhaps a grade, by identifier or from 0. Or "
        "one of BEIR's folders.",
    )

    @property
    def files(self) -> dict[str, Path]:
        paths = {key: getattr(self, key) for key in FILES}
        return {key: Path(path).expanduser() for key, path in paths.items() if path}


class StudyConfig(Settings):
    """The keys that hold for a whole study."""

    uci_url: Annotated[str, Field(pattern=r"""^https?://[^@\s{}'"]+$""")] = key(
        "https://archive.ics.uci.edu",
        "The UCI repository or a mirror, as an http or https address without a password.",
    )


class DatasetConfig(StudyConfig, ReadOptions, Source):
    def misfit(self, in_memory: Collection[str] = ()) -> str | None:
        """Why its keys do not go together, if they do not. `in_memory` names any others."""
        given = self.model_fields_set.union(in_memory)
        sources = [key for key in UNUSED if key in given]
        if len(sources) != 1:
            found = f"has the sources {listing(sources)}" if sources else "has no source"
            return f"{found}; give exactly one of {listing(SOURCES)}"
        if unused := [key for key in UNUSED[sources[0]] if key in given]:
            return f"{listing(unused)} has no use with `{sources[0]}`; remove it"
        if "target" in in_memory and "labels" in given:
            return "both `target` and `labels` give the target's values; remove one"
        if "uci" in given and in_memory:
            return f"with `uci`, {listing(in_memory)} takes the name of a column"
        if "relevance" in given and not given & {"queries", "query_vectors"}:
            return "`relevance` judges queries; give their file as `queries`"
        if self.shortlist and self.shortlist < self.neighbors:
            return (
                f"`shortlist` must hold the {self.neighbors} `neighbors`; give more, or 0 for none"
            )
        return unusable(self.engine or "faiss", self.precisions or ())
