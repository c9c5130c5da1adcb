"""The figures' fonts, and the width that text takes in them."""

from functools import cache
from pathlib import Path
from string import printable
from tempfile import TemporaryDirectory
from zlib import crc32

import matplotlib as mpl
from anyascii import anyascii
from fontTools import subset
from matplotlib import font_manager
from matplotlib.font_manager import FontProperties
from matplotlib.ft2font import LoadFlags
from matplotlib.textpath import text_to_path

SIZE = 6.5  # points, at the figure's printed width
FONT = "DejaVu Sans"
OWN_CHARACTERS = frozenset(printable + "−–…²ρ×±")
# For the scripts that DejaVu lacks: the usual fonts of Linux, macOS and Windows.
OTHER_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Noto Sans Devanagari", "Noto Sans Thai", "Arial Unicode MS", "Hiragino Sans"),
    *("Microsoft YaHei", "Malgun Gothic", "Nirmala UI", "Leelawadee UI"),
)


def font_for(text: str, size: float = SIZE) -> FontProperties:
    return _font(OWN_CHARACTERS.issuperset(text), size)


@cache
def _font(slim: bool, size: float) -> FontProperties:
    if slim:
        return FontProperties(family=[FONT], fname=_slim_font(), size=size)
    return FontProperties(family=_families(), size=size)


@cache
def text_width(text: str, size: float = SIZE) -> float:
    """In points, of the longest line."""
    lines = text.split("\n")
    if OWN_CHARACTERS.issuperset(text):
        return size * max(sum(map(_advance, line)) for line in lines)
    font = font_for(text, size)
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines)


def drawable(text: str) -> str:
    """Users' text on one line, in Latin letters wherever no installed font has its own."""
    if not OWN_CHARACTERS.issuperset(text):
        text = "".join(c if ord(c) in _characters() else anyascii(c) for c in text)
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _slim_font() -> Path:
    """A copy of the font with only our own characters, kept in Matplotlib's cache.

    Matplotlib cuts a font down anew for every PDF. From the full font that takes longer than all
    the drawing.
    """
    characters = "".join(sorted(OWN_CHARACTERS))
    edition = f"{mpl.__version__}-{crc32(characters.encode()):x}"
    path = Path(mpl.get_cachedir(), f"pcashrink-{edition}.ttf")
    if path.exists():
        return path
    options = subset.Options(notdef_outline=True, hinting=False, name_IDs=[1, 6])
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM", "gasp"]
    with (
        subset.load_font(font_manager.findfont(FONT), options, dontLoadGlyphNames=True) as font,
        TemporaryDirectory(dir=path.parent) as private,  # other jobs must see it whole or not
    ):
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=characters)
        subsetter.subset(font)
        font.save(draft := Path(private, path.name))
        return draft.replace(path)


@cache
def _advance(character: str) -> float:
    """How far a character moves the pen, as a share of the font's size."""
    font = font_manager.get_font(font_manager.findfont(FONT))
    glyph = font.load_char(ord(character), LoadFlags.NO_SCALE | LoadFlags.NO_HINTING)
    return glyph.horiAdvance / font.units_per_EM


@cache
def _families() -> list[str]:
    installed = font_manager.get_font_names()
    return [FONT, *(name for name in OTHER_FONTS if name in installed)]


@cache
def _characters() -> set[int]:
    fonts = (font_manager.get_font(font_manager.findfont(name)) for name in _families())
    return {code for font in fonts for code in font.get_charmap()}
