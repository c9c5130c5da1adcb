"""The keys that name a dataset and say where its data lies. Each source is declared here, once."""

import re
from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, MinLen, Predicate

from pcashrink.keys import Need, key


@dataclass(frozen=True)
class Source:
    """Marks a key as a source. `pipeline.sources` loads it with the function `load_KEY`."""

    offers: tuple[Need, ...] = ()
    seeded: bool = False  # its data depends on `seed`


@dataclass(frozen=True)
class File:
    """Marks a key as the name of a user's file or folder, which counts by its content."""

    passed_as: str | None = None  # the name that jobs know it by, if not the key's


def _matching(pattern: str) -> Predicate:
    return Predicate(lambda text: bool(re.fullmatch(pattern, text)))


FileName = Annotated[str, MinLen(1)]


@dataclass(frozen=True)
class Identity:
    name: Annotated[str, _matching(r"\w[\w.-]{0,79}")] | None = key(
        None,
        "Names the results folder. Up to 80 letters, digits, `_`, `-` and `.`, with no `-` or `.` "
        "first.",
    )


@dataclass(frozen=True)
class Origin:
    bundled: Annotated[
        Literal["iris", "wine", "breast_cancer", "digits", "diabetes"] | None, Source()
    ] = key(None, "Source: scikit-learn's copy of `iris`, `wine`, `breast_cancer` or `digits`.")
    control: Annotated[
        Literal["isotropic", "low_rank", "hidden_signal"] | None, Source(seeded=True)
    ] = key(
        None,
        "Source: generated data with a known answer: `isotropic`, `low_rank` or `hidden_signal`.",
    )
    uci: Annotated[Annotated[int, Ge(1)] | None, Source(offers=("table",))] = key(
        None, "Source: the id of a UCI dataset."
    )
    path: Annotated[FileName | None, Source(offers=("table", "file")), File("table")] = key(
        None, "Source: a file, or a folder of shards of vectors, relative to the working folder."
    )
    sha256: Annotated[str, _matching("[0-9a-fA-F]{64}")] | None = key(
        None, "The 64 hexadecimal digits that the file or the download must have.", needs="table"
    )
    labels: Annotated[FileName | None, File()] = key(
        None,
        "A file of labels: `.npy`, one label a line, or a table with the column `target`.",
        needs="file",
    )
    queries: Annotated[FileName | None, File()] = key(
        None, "A file of query vectors. Recall is then measured for them.", needs="file"
    )
    relevance: Annotated[FileName | None, File()] = key(
        None,
        "A file of judgments for the `queries`, as `query,row[,grade]` counted from 0. It adds "
        "nDCG.",
        needs="file",
    )


@dataclass(frozen=True)
class Mirror:
    uci_url: Annotated[str, _matching(r"""https?://[^@\s{}'"]+""")] = key(
        "https://archive.ics.uci.edu",
        "The UCI repository or a mirror, as an http or https address without a password.",
    )
