"""Text made to fit its room: wrapped, or shortened so that different names stay different."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable
from os.path import commonprefix

from pcashrink.report.figures.fonts import SIZE, drawable, text_width

LONGEST = 120  # characters: more than any room holds


def wrap(text: str, room: float, size: float = SIZE) -> str:
    lines: list[str] = []
    for word in re.split("(?<!=) (?!=)", text) if text else []:  # "k = 2" stays whole
        if lines and text_width(joined := f"{lines[-1]} {word}", size) <= room:
            lines[-1] = joined
        else:
            lines.append(shorten(word, room, size))
    return "\n".join(lines)


def shorten(text: str, room: float, size: float = SIZE, tail: float = 0.4) -> str:
    """The start and the end of the text. `tail` is the end's share of what is kept."""

    def cut(kept: int) -> str:
        end = int(tail * kept)
        return f"{text[: kept - end]}…{text[len(text) - end :]}"

    if len(text) <= LONGEST and text_width(text, size) <= room:
        return text
    return _longest(cut, len(text) - 1, room, size)


def fit_names(names: Iterable[str], room: float) -> dict[str, str]:
    """A label for each name: no wider than the room, and unlike every other label."""
    texts = {name: drawable(name) or "(blank)" for name in names}
    labels = _told_apart(texts, room)
    if len(set(labels.values())) == len(labels):
        return labels
    labels = _told_apart(texts, room - text_width(f"{len(texts)}. "))
    return {name: f"{place}. {labels[name]}" for place, name in enumerate(texts, 1)}


def _told_apart(texts: dict[str, str], room: float) -> dict[str, str]:
    """Where several texts shorten alike, each shows the place at which they part."""
    labels = {name: shorten(text, room) for name, text in texts.items()}
    alike: dict[str, list[str]] = {}
    for name, label in labels.items():
        alike.setdefault(label, []).append(name)
    for names in (names for names in alike.values() if len(names) > 1):
        shared = commonprefix([texts[name] for name in names])  # noqa: RUF071
        lead_in = shorten(shared, 0.6 * room, tail=0.65)
        for name in names:
            labels[name] = shorten(lead_in + texts[name][len(shared) :], room, tail=0)
    return labels


def _longest(cut: Callable[[int], str], most: int, room: float, size: float) -> str:
    counts = range(1, min(most, LONGEST) + 1)
    return cut(bisect(counts, room, key=lambda kept: text_width(cut(kept), size)))
