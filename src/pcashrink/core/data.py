"""What an analysis is given."""

from dataclasses import dataclass

from pcashrink.arrays import Array


@dataclass(frozen=True)
class Data:
    """Clean input. `X` may be a mapped file, so it is read a block of rows at a time.

    `y` holds class codes from 0 or, as floats, a continuous target. `groups` holds codes from 0.
    `relevance` has one judgment a row: the query, the row of `X` and the grade.
    """

    X: Array
    y: Array | None = None
    groups: Array | None = None
    queries: Array | None = None
    relevance: Array | None = None
    classes: Array | None = None  # the label of each code, as the user knows it
    gaps: bool = False  # X holds NaN, for which each fit takes its own rows' median

    @property
    def continuous(self) -> bool:
        return self.y is not None and self.y.dtype.kind == "f"

    @property
    def labels(self) -> Array | None:
        """`y` if it holds classes."""
        return None if self.continuous else self.y
