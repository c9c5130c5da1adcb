"""What a study's datasets show, however few they are: the entry `overview` of claims.json."""

from collections.abc import Iterator

import pandas as pd

from pcashrink.config.scores import measured_amount
from pcashrink.study.across import FEWEST_DATASETS
from pcashrink.study.summary import SCALINGS

FULL_STUDY = "snakemake --cores 8 --configfile studies/uci.yaml"
COSTLY = 0.01  # of a score


def overview(answers: pd.DataFrame) -> dict[str, object]:
    """From the rows of answers.csv, without the controls."""
    sentences = [*_of_answers(answers), *_of_the_usual_rule(answers)] if len(answers) else []
    return {
        "headline": " ".join(sentences) or "There are only controls, whose answers are known.",
        "next_command": FULL_STUDY if len(answers) < FEWEST_DATASETS else None,
    }


def _of_answers(answers: pd.DataFrame) -> Iterator[str]:
    certified = answers[answers["certified"]]
    if certified.empty:
        yield "On no dataset is it sure that a component can be dropped."
        return
    if len(answers) > 1:
        yield f"Some components can safely go on {len(certified)} of the {len(answers)} datasets."
    best = certified.iloc[int((certified["k"] / certified["rank"]).argmin())]
    name, k, rank = best[["dataset", "k", "rank"]]
    yield f"The dataset {name} needs only {k:,} of its {rank:,} components."


def _of_the_usual_rule(answers: pd.DataFrame) -> Iterator[str]:
    columns = {f"variance_95_loss_{scaling}": scaling for scaling in SCALINGS}
    losses = answers[list(columns)].rename(columns=columns).astype(float).dropna(how="all")
    if losses.empty:
        return
    worst = losses.max(axis=1)
    yield "A common rule keeps 95% of the variance."
    if worst.max() <= COSTLY:
        yield "Here that never loses more than a point of a model's score."
        return
    if len(losses) > 1:
        yield (
            f"That loses more than a point of a model's score on {(worst > COSTLY).sum()} of the "
            f"{len(losses)} datasets with a target."
        )
    place = int(worst.argmax())
    name, scoring = answers.loc[losses.index].iloc[place][["dataset", "scoring"]]
    (scaling, most), *others = losses.iloc[place].dropna().sort_values(ascending=False).items()
    yield f"At worst, {name} loses {measured_amount(most, scoring)} on {scaling} columns."
    for other, loss in others:
        amount = measured_amount(loss, scoring) if loss > 0 else "nothing"
        yield f"On {other} columns it loses {amount}."
