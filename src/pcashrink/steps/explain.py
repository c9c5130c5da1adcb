"""The second half of `choose`: what the answer's k loses, of each column and in which rows."""

import numpy as np
import pandas as pd

from pcashrink.measures.columns import kept_shares
from pcashrink.measures.unusual_rows import UnusualRows
from pcashrink.steps.choose import outcome
from pcashrink.steps.outputs import Scaled, output, transient


@output
def columns(scaled: Scaled) -> pd.DataFrame:
    (features, aliases), pca = scaled.column_names, scaled.projection
    answer = outcome(scaled).answer
    return pd.DataFrame(
        {
            "feature": features,
            "kept": kept_shares(pca, answer.k),
            "kept_by_fallback": kept_shares(pca, answer.fallback.k) if answer.fallback else np.nan,
            "alias": aliases,
        }
    )


@output
def unusual_rows(scaled: Scaled) -> pd.DataFrame:
    table, dataset = _unusual(scaled).table.copy(), scaled.dataset
    places = table["row"].to_numpy()
    table["row"] = dataset.rows[places]
    table.insert(1, "id", "" if dataset.ids is None else dataset.ids.take(places).tolist())
    return table


@output
def unusual_values(scaled: Scaled) -> pd.DataFrame:
    table, (features, aliases) = _unusual(scaled).causes(), scaled.column_names
    places = table.pop("column").to_numpy()
    table["row"] = scaled.dataset.rows[table["row"].to_numpy()]
    table.insert(1, "feature", features[places])
    return table.assign(alias=aliases[places])


@transient
def _unusual(scaled: Scaled) -> UnusualRows:
    return UnusualRows(scaled.analysis, outcome(scaled).answer.k)
