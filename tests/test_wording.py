"""Every kind of answer, and its page, in words that a newcomer can read."""

import re

import numpy as np
import pandas as pd
import pytest
from answer_kinds import KINDS, result_of
from report_support import words_of
from support import rng

from pcashrink import analyze
from pcashrink.config.scores import measured_amount
from pcashrink.report.markup import with_keys
from pcashrink.report.words import told_apart

JARGON = r"\b(k|raw|rank|recall|certif\w+|fallback|percentile|shrinkage|held-out|plateau)\b|`"


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_leads_with_what_to_do_in_short_plain_sentences(kind):
    answer = result_of(kind).answer
    assert re.match(KINDS[kind].headline, answer["paragraphs"][0])
    assert " ".join(answer["paragraphs"]) == answer["sentence"]
    assert not re.findall(JARGON, answer["sentence"].replace("to rank its", ""))
    assert max(len(each.split()) for each in re.split(r"\. ", answer["sentence"])) <= 28
    if fallback := answer["fallback"]:
        assert re.search(rf"keep {fallback['k']}\. With 95% confidence, .*\d", answer["sentence"])


@pytest.mark.parametrize(
    ("goals", "words"),
    [
        ({"accuracy": 0.0025}, "0.25 points of accuracy"),
        ({"recall": 0.99995}, "99.995%"),
        ({"shrinkage": 0.0025}, "0.25%"),
    ],
)
def test_a_goal_is_printed_as_it_was_given(goals, words, tmp_path):
    X = rng(0).normal(size=(200, 4))
    result = analyze(X, X[:, 0] > 0, goals=goals, aim=next(iter(goals)), scalings=["raw"])
    page = (result.save(tmp_path) / "report.html").read_text(encoding="utf-8")
    assert words in result.sentence
    assert words in words_of(page.partition('id="why"')[2].partition("</p>")[0])


def test_a_gain_that_is_sure_but_tiny_is_not_called_clear():
    random = rng(0)
    signal = random.normal(size=(300, 2)) * 30
    X = np.hstack([signal, random.normal(size=(300, 100))])
    y = signal.sum(axis=1) + random.normal(size=300)
    result = analyze(X, y, scalings=["raw"], classifiers=["lda"])
    r2 = result.tables["regression"]["r2"]
    assert result.answer["reference_k"] < 10 and 0 < r2.max() - r2.iloc[-1] < 0.001
    assert not re.search(r"clearly (predicts|beats)|\bgain", result.sentence)
    assert not result.tables["choices"]["note"].str.contains("clearly beats all").any()


@pytest.mark.parametrize(
    ("difference", "scoring", "words"),
    [
        (0.3412, "accuracy", "34.1 points of accuracy"),
        (0.0101, "balanced_accuracy", "1 point of balanced accuracy"),
        (0.00032, "accuracy", "0.03 points of accuracy"),
        (0.00032, "r2", "0.0003 of R²"),
    ],
)
def test_no_difference_rounds_to_nothing(difference, scoring, words):
    assert measured_amount(difference, scoring) == words


def test_backticks_become_keys_and_users_names_stay_as_they_are(tmp_path):
    message = "Left out 'a`b`c', \"it's `x`\" and '<i>': the run's own. Use `keep` or `a: <b>`."
    assert with_keys(message) == (
        "Left out &#39;a`b`c&#39;, &#34;it&#39;s `x`&#34; and &#39;&lt;i&gt;&#39;: the run&#39;s "
        "own. Use <kbd>keep</kbd> or <kbd>a: &lt;b&gt;</kbd>."
    )
    frame = pd.DataFrame(rng(0).normal(size=(60, 3))).assign(id=range(60), y=[1, 2, 3] * 20)
    result = analyze(frame, target="y", scalings=["raw"])
    assert "`" in " ".join(result.notes)
    page = (result.save(tmp_path) / "report.html").read_text(encoding="utf-8")
    assert "`" not in words_of(page) + words_of(result._repr_html_())
    assert not re.search(r'class="prose">; ', page)


@pytest.mark.parametrize(
    ("value", "other", "shown"),
    [
        (5.4431, 5.4402, ("5.4431", "5.4402")),
        (1, -0.0007, ("1", "0")),
        (4250, 3896.2, ("4,250", "3,896")),
    ],
)
def test_a_value_and_what_was_expected_show_how_they_differ(value, other, shown):
    assert told_apart(value, other) == shown
