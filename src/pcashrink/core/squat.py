"""Squat tables have few rows for their columns. Each thread takes a fold, and holds its scores."""

WORTH_REDUCING = 4  # rows for each column, from which a triangular factor stands in for them
MOST_SQUAT_CELLS = 2**25
SIDE_BY_SIDE_CELLS = 2**26  # of the folds that are worked on at once, each in several copies


def is_squat(rows: int, columns: int) -> bool:
    """Whether moments would be hardly smaller than the rows, and the rows are few enough to copy.

    The more columns, the more of a fold's work is in factorisations, which take one thread.
    """
    most_rows = max(WORTH_REDUCING, columns // 8) * columns
    return rows <= most_rows and rows * columns <= MOST_SQUAT_CELLS


def folds_at_once(cells: int, threads: int) -> int:
    return min(threads, max(1, SIDE_BY_SIDE_CELLS // max(1, cells)))
