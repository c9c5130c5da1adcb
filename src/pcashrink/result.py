"""What `analyze` returns."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from pcashrink.config.dataset import DatasetConfig
from pcashrink.folder.analyze_config import default_name
from pcashrink.folder.documents import as_json
from pcashrink.io.sources.dataset import Loaded
from pcashrink.steps import choose
from pcashrink.steps.outline import TABLES, applies
from pcashrink.steps.outputs import Outputs
from pcashrink.transform.projection import Projection

if TYPE_CHECKING:  # drawing is imported when it is asked for
    from matplotlib.figure import Figure

    from pcashrink.report.results import DatasetReport


class Result:
    """The answer for one dataset, and its evidence. Each part is computed when it is first read.

    Attributes
    ----------
    k : int
        The number of components to keep.
    certified : bool
        Whether `k` is below the rank, and meets the goal on new rows with 95% confidence. Under
        the aim `signal` it never is, as that k is an estimate.
    use_pca : bool
        False if even all components predict worse than the data's own columns, or if the goal is
        not met within `max_k`.
    sentence : str
        The answer in plain words.
    answer : dict
        The contents of answer.json.
    notes : list of str
        All that was dropped, merged or encoded, and any series or near copies that were found.
    tables : mapping of str to DataFrame
        Each table of the results folder, by the stem of its file.
    """

    def __init__(self, outputs: Outputs, loaded: Loaded, config: DatasetConfig) -> None:
        self.outputs, self._loaded, self._config = outputs, loaded, config
        self.tables: Mapping[str, pd.DataFrame] = Tables(outputs)
        self.notes = list(loaded.dataset.notes)

    @property
    def k(self) -> int:
        return choose.outcome(self.outputs.answered).answer.k

    @property
    def certified(self) -> bool:
        return choose.outcome(self.outputs.answered).answer.certified

    @property
    def use_pca(self) -> bool:
        return choose.outcome(self.outputs.answered).answer.use_pca

    @property
    def sentence(self) -> str:
        return " ".join(choose.paragraphs(self.outputs.answered))

    @cached_property
    def answer(self) -> dict[str, Any]:
        return dict(as_json(choose.answer(self.outputs.answered)))

    def transform(self, rows: Any, k: int | None = None) -> Any:
        """Project raw rows, reading their cells as the data's were read.

        Parameters
        ----------
        rows : DataFrame, array, sparse matrix, AnnData or path
            A data frame or a file has the data's columns, in any order. An array has them in order.
        k : int, optional
            Any number of components up to the rank, or to `max_k`. By default the answer's.

        Returns
        -------
        DataFrame or ndarray
            The scores, as `Projection.transform` gives them.
        """
        arrays = self.outputs.answered.export(self.k if k is None else k)
        return Projection(arrays).transform(rows)

    def plot(self, figure: str = "answer") -> "Figure":
        """Draw a figure, by the stem of its file. The default shows the answer on its curve."""
        from pcashrink.report.figures import require_figure

        return require_figure(figure, self._report())

    def save(
        self,
        folder: str | os.PathLike[str],
        export: int | Sequence[int] = (),
        figures: str | Sequence[str] = (),
    ) -> Path:
        """Write what `pcashrink analyze` writes. If that fails, the folder stays as it was.

        Parameters
        ----------
        folder : path
            It gets `results/datasets/NAME/`. Only files that pcashrink wrote are ever replaced.
        export : int or sequence of int, optional
            Also export the rows and the projection at these numbers of components.
        figures : str or sequence of str, optional
            Also draw these figures, which the page leaves out.

        Returns
        -------
        Path
            The dataset's own folder, which holds `report.html` and `answer.json`.
        """
        from pcashrink.folder.saving import save

        ks, names = (np.atleast_1d(each).tolist() for each in (export, figures))
        return save(self.outputs, self._loaded, self._config, Path(folder), ks, names)

    def __repr__(self) -> str:
        return f"<Result: {self.sentence}>"

    def _repr_html_(self) -> str:
        from pcashrink.report.pages import notebook_view

        return notebook_view(self._report())

    def _report(self) -> "DatasetReport":
        from pcashrink.report.results import DatasetReport

        def rows(table: str, scaling: Any) -> pd.DataFrame:
            return self.outputs.under(scaling)[table] if table in self.tables else pd.DataFrame()

        config, description = self._config, self._loaded.description
        goals = config.goals.model_dump()
        return DatasetReport(
            default_name(config), description, self.answer, goals, config.scalings, rows
        )


class Tables(Mapping[str, pd.DataFrame]):
    """Computes each table when it is first read."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self._names = [name for name in TABLES if applies(name, outputs.settings.engine)]
        self._read: dict[str, pd.DataFrame] = {}

    def __getitem__(self, name: str) -> pd.DataFrame:
        if name not in self:
            raise KeyError(f"{name!r} is no table; the tables are {', '.join(self)}")
        if name not in self._read:
            self._read[name] = self._outputs.whole(name).copy()
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return f"<Tables: {', '.join(self)}>"
