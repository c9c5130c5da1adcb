"""Filters that add tags to a page's text. Users' text stays text under each."""

import re
from collections.abc import Sequence
from itertools import cycle

from markupsafe import Markup, escape

# A message quotes a user's name as Python would, and any backticks inside it are the user's.
QUOTED_OR_KEY = re.compile(r"""(?<!\w)(['"])(?:\\.|[^\\])*?\1|`([^`]+)`""")


def with_keys(message: str) -> Markup:
    """A message from the terminal, with what it sets in backticks in a typewriter's font."""
    page, end = Markup(), 0
    for found in QUOTED_OR_KEY.finditer(message):
        if key := found[2]:
            page += message[end : found.start()] + Markup("<kbd>{}</kbd>").format(key)
            end = found.end()
    return page + message[end:]


def with_headings(rows: Markup, headings: Sequence[str]) -> Markup:
    """Each cell carries its column's heading, which a narrow screen shows above it."""
    labels = cycle(map(escape, headings))
    return Markup(re.sub(r"<td\b", lambda _: f'<td data-label="{next(labels)}"', rows))
