"""Normalised discounted cumulative gain (Järvelin and Kekäläinen), as trec_eval computes it."""

import numpy as np

from pcashrink.arrays import Array


class Judgments:
    """The grades of rows for queries. A row that was not judged has the grade 0.

    Parameters
    ----------
    relevance : ndarray of shape (judgments, 3)
        The query, the row and the grade, which is also the gain. Grades below 0 count as 0.

    Examples
    --------
    >>> judgments = Judgments(np.array([[0, 7, 1]]))
    >>> judgments.ndcg(np.array([[[7, 3], [3, 7]]]), queries=np.array([0])).round(2)
    array([[1.  , 0.63]])
    """

    def __init__(self, relevance: Array) -> None:
        relevant = relevance[relevance[:, 2] > 0]
        ordered = relevant[np.lexsort((relevant[:, 1], relevant[:, 0]))]
        self.queries, self.rows, self.grades = ordered.T.copy()

    def of(self, query: int) -> tuple[Array, Array]:
        """The relevant rows of one query, in rising order, and their grades."""
        judged = slice(*np.searchsorted(self.queries, [query, query + 1]))
        return self.rows[judged], self.grades[judged]

    def ndcg(self, found: Array, queries: Array) -> Array:
        """nDCG by query and search, and NaN for a query with no relevant row.

        `found` holds rows by query, search and nearness. `queries` holds its queries' numbers.
        """
        count = found.shape[-1]
        discounts = 1 / np.log2(np.arange(count) + 2)
        values = np.full(found.shape[:-1], np.nan)
        for place, query in enumerate(queries):
            rows, grades = self.of(query)
            if len(rows):
                nearest = np.searchsorted(rows, found[place]).clip(max=len(rows) - 1)
                gains = np.where(rows[nearest] == found[place], grades[nearest], 0)
                ideal = np.sort(grades)[::-1][:count]
                values[place] = (gains * discounts).sum(axis=-1) / (ideal @ discounts[: len(ideal)])
        return values
