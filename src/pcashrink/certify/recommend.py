"""The rule that turns losses into one k. It is the same for every goal, and fits nothing.

It is fixed-sequence testing, as in Learn then Test (Angelopoulos et al., 2021): step down through
k, and stop at the first that cannot be certified.
"""

from dataclasses import dataclass, replace

import numpy as np

from pcashrink.arrays import Array
from pcashrink.core.calibration import MARGIN_OF_A_DIP, Z_AFTER_SELECTION, Z_FIXED_SEQUENCE

FALLBACK_SHARE = 0.75  # of a certified k: a fallback that saves less is not worth its doubt


@dataclass(frozen=True)
class Losses:
    """What each of `ks` loses on held-out rows. They rise, and go no further than `reference_k`."""

    baseline_k: int  # stands for no reduction
    reference_k: int  # the k that loses nothing: the baseline, or a k that is clearly better
    ks: Array
    measured: Array
    sequence_bound: Array  # above the true loss, by Z_FIXED_SEQUENCE errors
    selection_bound: Array  # by Z_AFTER_SELECTION errors, for a k that is picked
    keeps_classes: Array

    @classmethod
    def from_errors(
        cls,
        baseline_k: int,
        reference_k: int,
        ks: Array,
        measured: Array,
        error: Array,
        z_sequence: float = Z_FIXED_SEQUENCE,
    ) -> "Losses":
        bounds = measured + z_sequence * error, measured + Z_AFTER_SELECTION * error
        return cls(baseline_k, reference_k, ks, measured, *bounds, np.ones(len(ks), dtype=bool))

    def worst_with(self, other: "Losses") -> "Losses":
        """The larger losses of the two, place by place."""
        return replace(
            self,
            measured=np.maximum(self.measured, other.measured),
            sequence_bound=np.maximum(self.sequence_bound, other.sequence_bound),
            selection_bound=np.maximum(self.selection_bound, other.selection_bound),
        )

    def at_most_one(self) -> "Losses":
        """For a share, of which no more than all can be lost."""
        return replace(self, selection_bound=self.selection_bound.clip(max=1))


@dataclass(frozen=True)
class Fallback:
    """A smaller k for those who can spare more than the goal, and the loss that is promised."""

    k: int
    loss: float
    keeps_classes: bool


@dataclass(frozen=True)
class Answer:
    """The recommended k. It is the baseline if no smaller k can be certified."""

    k: int
    baseline_k: int
    reference_k: int
    fallback: Fallback | None = None
    all_needed: bool = False  # every smaller k clearly fails, so more rows would not help
    use_pca: bool = True  # False if even all components lose too much against the columns
    informative: bool = True  # False if nothing predicts the target
    over_cap: bool = False  # no listed k is certified, so k is the last of them
    estimated: bool = False  # k comes with no promise

    @property
    def certified(self) -> bool:
        return self.k < self.baseline_k and not (self.over_cap or self.estimated)

    def within(self, listed: int) -> "Answer":
        """Where all components are not on offer, only the columns themselves keep everything."""
        return self if self.k <= listed else replace(self, k=listed, use_pca=False, over_cap=True)


def recommend(losses: Losses, tolerance: float) -> Answer:
    """The smallest k whose loss is within the tolerance, with 95% confidence."""
    passes = (losses.sequence_bound <= tolerance) & losses.keeps_classes
    # A k that passes by the wider margin needs no sequence, so a noisy k above it blocks nothing.
    sure = np.flatnonzero((losses.selection_bound <= tolerance) & losses.keeps_classes)
    place = int(sure[0]) if len(sure) else len(losses.ks)
    while place > 0 and passes[place - 1]:
        place -= 1
    if place < len(losses.ks):
        k = int(losses.ks[place])
    else:  # the reference itself is listed only where it has to match the columns
        k = losses.baseline_k if losses.reference_k in losses.ks else losses.reference_k
    answer = Answer(k, losses.baseline_k, losses.reference_k)
    if not (smaller := losses.ks < k).any():
        return answer
    fallback = _fallback(losses, smaller, tolerance)
    if answer.certified:
        measured = float(losses.measured[losses.ks == fallback.k][0])
        if not (
            fallback.keeps_classes and measured <= tolerance and fallback.k <= FALLBACK_SHARE * k
        ):
            return answer
        loss = measured + MARGIN_OF_A_DIP * (fallback.loss - measured)
        return replace(answer, fallback=replace(fallback, loss=loss))
    at_best = losses.measured - (losses.sequence_bound - losses.measured)
    all_needed = bool(np.all(((at_best > tolerance) | ~losses.keeps_classes)[smaller]))
    return replace(answer, fallback=fallback, all_needed=all_needed)


def _fallback(losses: Losses, smaller: Array, tolerance: float) -> Fallback:
    """The best guess: the smallest k that met the goal on these rows, or else came nearest."""
    allowed = smaller & losses.keeps_classes
    allowed = allowed if allowed.any() else smaller
    level = max(tolerance, losses.measured[allowed].min())
    place = int(np.argmax(allowed & (losses.measured <= level)))
    loss = float(np.clip(losses.selection_bound[place], tolerance, None))
    return Fallback(int(losses.ks[place]), loss, bool(losses.keeps_classes[place]))
