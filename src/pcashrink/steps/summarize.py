"""Across datasets, judge the paper's claims and what predicts the score lost."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pcashrink.blas import one_blas_thread
from pcashrink.study.claims import judge_claims, judge_predictors, judge_usual_level
from pcashrink.study.losses import level_table, loss_table, score_curves
from pcashrink.study.overview import overview
from pcashrink.study.predictors import predictor_table
from pcashrink.study.summary import answer_table, on_one_score, rule_table, summary_table

Documents = Mapping[str, Mapping[str, Any]]  # by dataset
DESCRIBED = ("rows", "features", "order", "groups", "near_copies", "synthetic_rows")


@one_blas_thread()
def summarize(
    tables: Mapping[str, pd.DataFrame], descriptions: Documents, answers: Documents, seed: int
) -> tuple[dict[str, pd.DataFrame], dict[str, Any]]:
    """The study's tables, and its claims. Each of `tables` has every dataset's rows."""
    datasets = pd.DataFrame(
        [
            {"dataset": name, "target": d["target_is"], "control": d["source"]["kind"] == "control"}
            | {key: d[key] for key in DESCRIBED}
            for name, d in descriptions.items()
        ]
    )

    def real(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["dataset"].isin(datasets.loc[~datasets["control"], "dataset"])]

    spectra, correlations, choices = tables["spectrum"], tables["correlations"], tables["choices"]
    recall = tables["neighbors"][["dataset", "scaling", "k", "recall"]]
    curves = spectra.merge(tables["shrinkage"]).merge(recall, how="left")
    summary = summary_table(datasets, spectra, correlations)
    # A curve that stops at `max_k` has no score with all components to take a loss from.
    capped = {name: answer["rank"] for name, answer in answers.items() if answer["max_k"]}
    summary["rank"] = summary["dataset"].map(capped).fillna(summary["rank"]).astype(int)
    accuracy, regression = (
        tables[name][~tables[name]["dataset"].isin(capped)] for name in ("accuracy", "regression")
    )
    levels = real(level_table(curves, score_curves(accuracy, regression)))
    losses, predictors = loss_table(levels, curves), predictor_table(levels)
    flat_answers = pd.json_normalize([dict(each) for each in answers.values()], sep="_")
    answered = answer_table(flat_answers.assign(dataset=list(answers)), datasets, choices)
    claims = judge_claims(real(correlations), real(summary)["rank"], seed)
    claims["prediction"] = judge_predictors(levels, predictors)
    claims["practical"] = judge_usual_level(losses)
    claims["overview"] = overview(real(answered))
    return {
        "summary": summary,
        "correlations": correlations,
        "losses": losses,
        "levels": levels,
        "predictors": predictors,
        "rules": rule_table(on_one_score(real(choices), accuracy), datasets, summary),
        "answers": answered,
    }, claims


def sampled_datasets(tables: Mapping[str, pd.DataFrame]) -> list[str]:
    """Those that went beyond the work limit."""
    measured = (tables[name] for name in ("shrinkage", "accuracy", "regression"))
    return sorted({name for t in measured for name in t["dataset"][t["exact"].eq(False)]})
