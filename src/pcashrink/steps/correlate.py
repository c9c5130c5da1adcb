"""Correlate error, shrinkage and accuracy along k."""

import pandas as pd

from pcashrink.measures.score import Score
from pcashrink.steps.outputs import Scaled, output
from pcashrink.study.correlations import correlation_table


@output
def correlations(scaled: Scaled) -> pd.DataFrame:
    curves, methods = scaled["spectrum"].merge(scaled["shrinkage"]), scaled["methods"]
    random = methods[methods["method"] == "random"].reset_index(drop=True)
    # The claims are about classifiers, and the scores may be a regressor's.
    classifiers = scaled["accuracy"]["classifier"].unique()
    scores = {name: Score(**scaled["unit_scores"][name]) for name in classifiers}
    return correlation_table(curves, random, scores, scaled.settings.seed)
