"""Users' text stays text in a spreadsheet, which runs a cell that starts like a formula.

An apostrophe in front prevents that. We add it when we write CSV, and take it off when we read.
"""

import pandas as pd

_START = r"[=+\-@\t\r']"
_FORMULA = rf"^(?![-+]\d+(?:\.\d+)?$)(?={_START})"
# One that also ends the cell is a quotation mark, as in '+'.
_ESCAPED = rf"(?s)^'({_START}(?:.*[^'])?)$"


def escaped(values: pd.Series) -> pd.Series:
    return values.astype(object).replace(_FORMULA, "'", regex=True)


def unescaped(text: pd.Series) -> pd.Series:
    if not text.str.startswith("'", na=False).any():
        return text
    return text.str.replace(_ESCAPED, r"\1", regex=True)
