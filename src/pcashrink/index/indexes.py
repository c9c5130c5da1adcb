"""The indexes that may be tried: a fixed grid, and families within which the search narrows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pcashrink.index.codes.faiss import ROWS_A_CENTROID
from pcashrink.index.engines import CENTRED, PLAIN, SPARING, Code, Layout

NEAR_CERTIFIED = (1.0, 1.05, 1.1, 1.2)  # a quantizer, and the wider bound, need a little more
GRID_ORDER = ("float32", "float16", "int8", "int4", "int2", "int1", "binary")
ROWS_FOR_256_CENTROIDS = 500_000  # in fewer, training them would take most of a run


@dataclass(frozen=True)
class Index:
    """One way to store the vectors. Without `pca`, k is their width."""

    pca: bool
    k: int
    code: Code
    layout: Layout = PLAIN
    renormalized: bool = False  # searched as by a database that makes the scores unit vectors

    @classmethod
    def of_row(cls, row: Mapping[str, Any], codes: Sequence[Code]) -> "Index":
        """The inverse of `describe`."""
        layout, name = Layout(row["rotation"], row["centred"]), (row["precision"], row["factory"])
        indexes = (cls(row["pca"], row["k"], code, layout) for code in codes)
        return next(index for index in indexes if (index.code.precision, index.factory) == name)

    @property
    def bytes(self) -> int:
        return self.code.bytes(self.k)

    @property
    def factory(self) -> str | None:
        return self.code.factory and self.code.factory.format(groups=self.k // self.code.group)

    def total_bytes(self, rows: int) -> float:
        """With a vector's share of the codebooks."""
        return self.bytes + self.code.codebook_bytes(self.k) / rows

    def describe(self, rows: int, seed: int) -> dict[str, object]:
        """Its cells of search.csv."""
        return {
            "pca": self.pca,
            "k": self.k,
            "precision": self.code.precision,
            "bytes": self.bytes,
            "total_bytes": float(self.total_bytes(rows)),
            "rotation_seed": seed if self.layout == SPARING else None,
            **self.layout._asdict(),
            "factory": self.factory,
        }


def grid(
    codes: Sequence[Code], width: int, rank: int, certified_k: int | None, coarse: bool, metric: str
) -> list[Index]:
    """Each simple code without PCA, and at some k. The first is the vectors as they are."""
    near = [min(rank, round(certified_k * more)) for more in NEAR_CERTIFIED] if certified_k else []
    simple = [code for name in GRID_ORDER for code in codes if code.precision == name]
    indexes = [Index(False, width, code) for code in simple]
    if metric != "euclidean":  # which is centred as it is
        indexes += [Index(False, width, c, CENTRED) for c in simple if c.precision == "binary"]
    for code in simple:
        ks = sorted(_coarse_ks(code, rank, near) if coarse else {*ladder(rank, 4), *near})
        indexes += [Index(True, k, code, code.layouts[0]) for k in ks]
        if metric == "cosine" and code.precision == "float32":
            indexes += [Index(True, k, code, renormalized=True) for k in ks]
    return indexes


def families(
    codes: Sequence[Code], precisions: Collection[str], rank: int, rows: int, metric: str
) -> list[list[Index]]:
    """For each code and layout, its indexes by rising size, each with the most k for its bytes."""
    found = []
    for code in codes:
        if code.precision not in precisions or not _can_be_trained(code, rows):
            continue
        ks = {code.bytes(k): k for k in range(code.takes, rank + 1, code.takes)}.values()
        layouts = (
            Layout(turn, centred and metric != "euclidean") for turn, centred in code.layouts
        )
        found += [[Index(True, k, code, layout) for k in ks] for layout in dict.fromkeys(layouts)]
    return found


def _can_be_trained(code: Code, rows: int) -> bool:
    if code.precision != "pq":
        return True
    return rows >= (ROWS_FOR_256_CENTROIDS if code.bits == 8 else 2 * ROWS_A_CENTROID << code.bits)


def _coarse_ks(code: Code, rank: int, near: list[int]) -> set[int]:
    """In a large collection: enough float32 to guide the search, and a sketch of the others."""
    steps = [k for k in ladder(rank, 2) if 32 * k >= rank]
    if code.precision == "float32":
        return {*(k for k in steps if k <= (near[0] if near else rank)), *near}
    sketched = steps[::2] if code.precision == "binary" else []
    return {steps[0], *(k for k in sketched if k <= rank / 2)}


def ladder(rank: int, steps: int) -> list[int]:
    """Round values of k, `steps` to each doubling, and the rank. Large ones fill whole bytes.

    >>> ladder(100, 2)
    [8, 16, 24, 32, 48, 64, 96, 100]
    """
    smallest = 8 if rank >= 64 else 1
    ks = [min(smallest, rank)]
    while ks[-1] < rank:
        power_of_two = 1 << (ks[-1].bit_length() - 1)
        ks.append(min(rank, ks[-1] + max(smallest, power_of_two // steps)))
    return ks
