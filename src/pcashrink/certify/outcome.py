"""What one goal comes to."""

from dataclasses import dataclass

from pcashrink.certify.evaluation import Evaluation
from pcashrink.certify.recommend import Answer, Losses
from pcashrink.config.settings import Aim


@dataclass(frozen=True)
class Outcome:
    """`score` is the held-out value at the answer's k, which had to reach `level`."""

    aim: Aim
    answer: Answer
    level: float
    score: float
    interval: tuple[float, float]
    evaluation: Evaluation | None = None  # of the model that the accuracy goal follows
    losses: Losses | None = None  # of a goal that needs no target, at each k that can be tested
    k_range: tuple[int, int] | None = None  # under `signal`: the first and last k that do as well
    overruled: bool = False  # and whether held-out genes ruled out a k that seemed better
