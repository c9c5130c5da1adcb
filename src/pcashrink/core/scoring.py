"""Which score suits a target. The rule looks at the classes' shares, never at a result."""

import numpy as np

from pcashrink.arrays import Array
from pcashrink.config.settings import Scoring
from pcashrink.core.calibration import DOMINANT_SHARE, FEWEST_RANKED, RARE_SHARE


def default_scoring(labels: Array) -> Scoring:
    """Accuracy hardly moves when a rare class is lost, and ROC AUC counts each class equally."""
    counts = np.bincount(labels)
    one_dominates = counts.max() / len(labels) > DOMINANT_SHARE
    one_is_rare = FEWEST_RANKED <= counts.min() < RARE_SHARE * counts.mean()
    return "roc_auc" if one_dominates or one_is_rare else "accuracy"
