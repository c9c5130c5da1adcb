"""What one goal comes to."""

from dataclasses import dataclass

from pcashrink.certify.recommend import Answer, Losses
from pcashrink.config.catalog import Model
from pcashrink.config.settings import Aim, Scoring
from pcashrink.measures.score import Score
from pcashrink.measures.tally import Tally


@dataclass(frozen=True)
class Judge:
    """The model that the accuracy goal follows, and its score at each k that was tried."""

    model: Model
    scoring: Scoring
    score: Score
    tally: Tally
    learns: bool  # it clearly beats guessing


@dataclass(frozen=True)
class Outcome:
    """`score` is the held-out value at the answer's k, which had to reach `level`."""

    aim: Aim
    answer: Answer
    level: float
    score: float
    interval: tuple[float, float]
    judge: Judge | None = None
    losses: Losses | None = None  # of a goal that needs no target, at each k that can be tested
