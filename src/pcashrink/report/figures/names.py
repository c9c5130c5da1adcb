"""Users' names as labels: short, distinct, and in a font that has their letters."""

from bisect import bisect
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from os.path import commonprefix

from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

# Both come with Matplotlib. It embeds the first in a PDF in less than half the time of the second.
FONT, FIRST_FALLBACK = "STIXGeneral", "DejaVu Sans"
SIZE = 7.5  # points, at the figure's printed width
LONGEST = 120  # characters: more than any room holds
# These map characters to other shapes: placeholder boxes, and TeX's symbols.
FALSE_FONTS = ("Last Resort", "LastResort", ".LastResort", "cm", "STIXNonUnicode", "STIXSize")


def font_families(texts: Iterable[str]) -> list[str] | None:
    """Our font, and installed ones for Matplotlib to fall back on. None if a letter is in none."""
    families, missing = _search_fonts(texts)
    return None if missing else families


def stand_ins(names: Sequence[str], noun: str) -> dict[str, str]:
    """Such as "class 3", by its place from 1, for each name that no installed font can draw."""
    _, missing = _search_fonts(names)
    return {name: f"{noun} {place}" for place, name in enumerate(names, 1) if missing & set(name)}


def fit_names(names: Iterable[str], room: float, instead: Mapping[str, str]) -> dict[str, str]:
    """A label for each name or its stand-in: no wider than the room, and unlike every other."""
    texts = {name: _one_line(instead.get(name, name)).strip() or "(blank)" for name in names}
    labels = _told_apart(texts, room)
    if len(set(labels.values())) == len(labels):
        return labels
    labels = _told_apart(texts, room - text_width(f"{len(texts)}. "))
    return {name: f"{place}. {labels[name]}" for place, name in enumerate(texts, 1)}


def shorten(text: str, room: float, tail: float = 0.4) -> str:
    """The start and the end of the text. `tail` is the end's share of what is kept."""
    text = _one_line(text)

    def cut(kept: int) -> str:
        end = int(tail * kept)
        return f"{text[: kept - end]}…{text[len(text) - end :]}"

    if len(text) <= LONGEST and text_width(text) <= room:
        return text
    counts = range(1, min(len(text), LONGEST))
    return cut(bisect(counts, room, key=lambda kept: text_width(cut(kept))))


@lru_cache(1024)
def text_width(text: str) -> float:
    """In points."""
    font = FontProperties(family=font_families([text]), size=SIZE)
    return text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]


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


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() else " " for c in text)


def _search_fonts(texts: Iterable[str]) -> tuple[list[str], set[str]]:
    """The families that the texts need, and the characters that are in no installed font."""
    families = [FONT]
    missing = _lacking(_font_file(FONT), set(_one_line("".join(texts))))
    installed = sorted(fontManager.ttflist, key=lambda e: (e.name != FIRST_FALLBACK, e.name))
    for entry in installed:
        if not missing:
            break
        if entry.name.startswith(FALSE_FONTS) or _lacking(entry.fname, missing) == missing:
            continue
        # Matplotlib may pick another file of the family than this one.
        if (left := _lacking(_font_file(entry.name), missing)) != missing:
            families.append(entry.name)
            missing = left
    return families, missing


def _font_file(family: str) -> str:
    return findfont(FontProperties(family=[family], style="normal", weight="normal"))


def _lacking(file: str, characters: set[str]) -> set[str]:
    try:
        font = get_font(file)
    except (OSError, RuntimeError):  # removed since Matplotlib listed it, or unreadable
        return characters
    return {character for character in characters if not font.get_char_index(ord(character))}
