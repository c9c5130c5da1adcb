"""Each figure as a PDF, for papers, and as a PNG of that PDF, for pages."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import matplotlib as mpl
import numpy as np
from PIL import Image
from pypdfium2 import PdfDocument

from pcashrink.report.captions import CAPTIONS
from pcashrink.report.figures.fonts import drawable
from pcashrink.report.figures.sheet import Sheet

Source = TypeVar("Source")
Drawing = Callable[[Source], Sheet | None]  # named after its figure; None if it does not apply
DPI = 240


def save_figures(
    drawings: Iterable[Drawing[Source]], source: Source, folder: Path, subject: str = ""
) -> None:
    """Makes the folder, with the figures that apply. Each title ends in the subject."""
    folder.mkdir()
    with mpl.rc_context():
        mpl.rcdefaults()  # a user's own style would change the look
        mpl.rc("text", parse_math=False)  # a column may be called $a_b$
        mpl.rc("pdf", fonttype=42, compression=1)  # journals refuse Type 3 fonts
        for draw in drawings:
            if sheet := draw(source):
                title = CAPTIONS[draw.__name__].title + f": {drawable(subject)}" * bool(subject)
                pdf = folder / f"{draw.__name__}.pdf"
                sheet.finish(title).savefig(pdf, dpi=DPI, metadata={"CreationDate": None})
                _rasterise(pdf)


def _rasterise(pdf: Path) -> None:
    """Five times as fast as drawing again. A palette cuts the file, and the page, to a third."""
    with PdfDocument(pdf) as document:
        image = document[0].render(scale=DPI / 72, rev_byteorder=True).to_pil()
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    palette = np.array(image.getpalette(), np.uint8).reshape(-1, 3)
    palette[image.getpixel((0, 0))] = 255  # the paper was averaged with the palest ink
    image.putpalette(palette.tobytes())
    image.save(pdf.with_suffix(".png"), compress_level=3, dpi=(DPI, DPI))
