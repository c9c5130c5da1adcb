"""The k at which neighbours best predict held-out data. It is an estimate, and promises nothing."""

import numpy as np

from pcashrink.arrays import at_components
from pcashrink.certify.bounds import Z_95
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.recommend import Answer
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import GENES_MARGIN, LEAST_SIGNAL, PLATEAU, Z_SIGNAL
from pcashrink.measures.signal import Signal, from_depth_alone, held_out_columns
from pcashrink.sparse import SparseRows


def signal_outcome(analysis: Analysis, signal: Signal) -> Outcome:
    """The smallest k on the plateau. Without structure no k is better, so all listed stay.

    Where counts are overdispersed, a gene's own noise is in both shares of the molecules, and
    passes for signal. Held-out genes cannot be fooled so. They say whether there is any structure,
    and rule out the ks that they find clearly worse.
    """
    table, scores = signal.table(), signal.score
    columns = held_out_columns(analysis) if analysis.data.counts else signal
    informative, ks = _has_structure(analysis, columns), table["k"].to_numpy()
    allowed = (
        at_components(columns.score, ks) >= (1 - GENES_MARGIN) * columns.score[: len(ks)].max()
    )
    level = float((1 - PLATEAU) * scores[allowed].max())
    plateau = ks[allowed & (scores >= level)] if informative else analysis.ks
    k_range = int(plateau.min()), int(plateau.max())
    k = k_range[0] if informative else k_range[1]
    answer = Answer(k, analysis.baseline_k, k, informative=informative, estimated=True)
    score, se = at_components(table[["score", "score_se"]].to_numpy().T, np.array(k))
    interval = max(0.0, score - Z_95 * se), min(1.0, score + Z_95 * se)
    is_overruled = level < (1 - PLATEAU) ** 2 * scores.max()
    return Outcome(
        "signal", answer, level, score, interval, k_range=k_range, overruled=is_overruled
    )


def _has_structure(analysis: Analysis, columns: Signal) -> bool:
    """Whether some columns predict others."""
    by_depth = analysis.data.cells and isinstance(analysis.data.X, SparseRows)
    trivial = float(from_depth_alone(analysis).score[0]) if by_depth else 0.0
    is_clear = columns.correlation - Z_SIGNAL * columns.correlation_se > np.sqrt(trivial)
    return bool(np.any(is_clear & (columns.score > trivial + LEAST_SIGNAL)))
