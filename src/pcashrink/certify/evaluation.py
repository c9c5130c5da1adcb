"""One model's held-out scores, and the k that the others must match."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcashrink.config.catalog import Model
from pcashrink.config.settings import Scoring
from pcashrink.core.calibration import Z_AFTER_SELECTION, Z_FIXED_SEQUENCE
from pcashrink.measures.score import Score
from pcashrink.measures.tally import Tally


@dataclass(frozen=True)
class Evaluation:
    model: Model
    scoring: Scoring
    tally: Tally
    most_testable: int  # the largest k that may stand in for all components

    @cached_property
    def score(self) -> Score:
        return self.tally.score(self.scoring)

    @cached_property
    def reference(self) -> int:
        """The place among the ks of the last, or of one that clearly predicts better."""
        score = self.score
        testable = np.where(score.ks <= self.most_testable, score.values, -np.inf)
        best, last = int(np.argmax(testable)), len(score.ks) - 1
        gain = score.loss_from(best)
        clear = gain.values[last] > Z_AFTER_SELECTION * gain.error[last]
        if self.scoring == "r2" and gain.values[last] > 0:
            # An overfitted regression errs wildly on a few rows, which hides its loss in the error.
            signs = np.sign(gain.sums[:, last])
            clear |= signs.sum() > Z_AFTER_SELECTION * np.sqrt(np.count_nonzero(signs))
        return best if clear and np.isfinite(testable[best]) else last

    @property
    def reference_score(self) -> float:
        return float(self.score.values[self.reference])

    @property
    def beats_chance(self) -> bool:
        """Whether it clearly does better than a model that ignores the rows."""
        shares = np.bincount(self.tally.label, self.tally.counted * self.tally.predictions)
        by_chance = {
            "accuracy": shares.max() / shares.sum(),
            "balanced_accuracy": 1 / np.count_nonzero(shares),
            "roc_auc": 0.5,
            "r2": 0.0,
        }
        margin = Z_FIXED_SEQUENCE * self.score.sampling_error[self.reference]
        return bool(self.reference_score - margin > by_chance[self.scoring])
