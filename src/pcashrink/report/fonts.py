"""The figures' fonts, and users' text in a form that they can draw."""

from functools import cache
from pathlib import Path
from string import printable

from fontTools import subset
from matplotlib import font_manager

FONT = "DejaVu Sans"
SLIM_FONT = "pcashrink Sans"
WIDE_FONTS = ("Noto Sans CJK JP", "Noto Sans CJK SC", "Hiragino Sans", "Arial Unicode MS")


def font_families(folder: Path) -> list[str]:
    """A small copy of the font, kept in `folder`, and the full fonts for any other character.

    Matplotlib cuts a font down anew for every PDF. From the full font that takes longer than all
    the drawing.
    """
    options = subset.Options(notdef_outline=True)
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
    with subset.load_font(font_manager.findfont(FONT), options, dontLoadGlyphNames=True) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=printable + "−…")
        subsetter.subset(font)
        font.save(path := folder / "slim.ttf")
    font_manager.fontManager.ttflist.append(
        font_manager.FontEntry(fname=str(path), name=SLIM_FONT, size="scalable")
    )
    return [SLIM_FONT, *_full_fonts()]


def plain(text: str, most: int = 26) -> str:
    """Users' text, short enough to fit, with a code point for each character that no font has."""
    if not (text.isascii() and text.isprintable()):
        text = "".join(c if ord(c) in _characters() else f"[U+{ord(c):04X}]" for c in text[:200])
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def _full_fonts() -> list[str]:
    installed = font_manager.get_font_names()
    return [FONT, *[name for name in WIDE_FONTS if name in installed][:1]]


@cache
def _characters() -> set[int]:
    fonts = (font_manager.get_font(font_manager.findfont(name)) for name in _full_fonts())
    return {code for font in fonts for code in font.get_charmap()}
