"""The indexes that are tried: which k, at which precision."""

from dataclasses import dataclass
from math import ceil

from pcashrink.index.quantizers import BITS

ROTATED = ("int4", "binary")  # after PCA; finer codes lose next to nothing without a rotation
NEAR_CERTIFIED = (1.0, 1.05, 1.1, 1.2)  # a quantizer, and the wider bound, need a little more


@dataclass(frozen=True, order=True)
class Index:
    """One way to store the vectors. Without `pca`, k is their width."""

    pca: bool
    k: int
    precision: str
    renormalized: bool = False  # searched as by a database that makes the scores unit vectors

    @property
    def bytes(self) -> int:
        return ceil(self.k * BITS[self.precision] / 8)

    @property
    def rotated(self) -> bool:
        return self.pca and self.precision in ROTATED


def indexes_to_try(
    width: int, rank: int, certified_k: int | None, *, coarse: bool, cosine: bool
) -> list[Index]:
    """Each precision without PCA, and on a grid of k. The first is the vectors as they are."""
    near = [min(rank, round(certified_k * more)) for more in NEAR_CERTIFIED] if certified_k else []
    fine = {precision: {*ladder(rank, 4), *near} for precision in BITS}
    ks = _coarse_grid(rank, near) if coarse else fine
    indexes = [Index(False, width, precision) for precision in BITS]
    indexes += [Index(True, k, precision) for precision in BITS for k in sorted(ks[precision])]
    if cosine:
        indexes += [Index(True, k, "float32", renormalized=True) for k in sorted(ks["float32"])]
    return indexes


def _coarse_grid(rank: int, near: list[int]) -> dict[str, set[int]]:
    """Each precision's k in a large collection, without those that can hardly be the cheapest.

    Floats lose to int8, which keeps nearly as much. 4 bits pay at a small k, with rescoring, or
    without PCA. int8 needs little more than the certified k.
    """
    steps = [k for k in ladder(rank, 2) if 32 * k >= rank]

    def up_to(most: float) -> set[int]:
        return {steps[0], *(k for k in steps if k <= most)}

    return {
        "float32": up_to(rank / 3).union(near[:1]),
        "float16": up_to(rank / 8),
        "int8": up_to(1.5 * near[0] if near else rank).union(near),
        "int4": up_to(rank / 3),
        "binary": up_to(rank),
    }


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
