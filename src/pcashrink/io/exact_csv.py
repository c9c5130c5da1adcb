"""`pandas.read_csv`, with each number rounded correctly. That is its default only from 3.1 on."""

from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

_VERSION = tuple(int(part) for part in pd.__version__.split(".")[:2])

if TYPE_CHECKING or _VERSION >= (3, 1):
    read_csv = pd.read_csv
else:
    read_csv = partial(pd.read_csv, float_precision="round_trip")
