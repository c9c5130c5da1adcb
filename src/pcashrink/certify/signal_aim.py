"""The k at which neighbours best predict held-out data. It is an estimate, and promises nothing."""

import numpy as np

from pcashrink.certify.bounds import Z_95
from pcashrink.certify.outcome import Outcome
from pcashrink.certify.recommend import Answer
from pcashrink.core.analysis import Analysis
from pcashrink.core.calibration import LEAST_SIGNAL, PLATEAU, Z_SIGNAL
from pcashrink.measures.signal import Signal, from_depth_alone, held_out_columns
from pcashrink.sparse import SparseRows


def signal_outcome(analysis: Analysis, signal: Signal) -> Outcome:
    """The smallest k on the plateau. Without structure no k is better, so all listed stay."""
    table, informative = signal.table(), _has_structure(analysis, signal)
    level = float((1 - PLATEAU) * table["score"].max())
    plateau = table["k"][table["score"] >= level] if informative else analysis.ks
    k_range = int(plateau.min()), int(plateau.max())
    k = k_range[0] if informative else k_range[1]
    answer = Answer(k, analysis.baseline_k, k, informative=informative, estimated=True)
    score, se = table[["score", "score_se"]].to_numpy()[min(k, len(table)) - 1]
    interval = max(0.0, score - Z_95 * se), min(1.0, score + Z_95 * se)
    return Outcome("signal", answer, level, score, interval, k_range=k_range)


def _has_structure(analysis: Analysis, signal: Signal) -> bool:
    """Whether some columns predict others.

    Molecules cannot tell: where counts are overdispersed, a gene's own noise is in both shares.
    """
    data = analysis.data
    columns = held_out_columns(analysis) if data.counts else signal
    by_depth = data.cells and isinstance(data.X, SparseRows)
    trivial = float(from_depth_alone(analysis).score[0]) if by_depth else 0.0
    is_clear = columns.correlation - Z_SIGNAL * columns.correlation_se > np.sqrt(trivial)
    return bool(np.any(is_clear & (columns.score > trivial + LEAST_SIGNAL)))
