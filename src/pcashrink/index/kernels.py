"""The inner loops of a search. The tests hold a NumPy twin of each."""

import numpy as np
from numba import njit

from pcashrink.arrays import Array
from pcashrink.compiled import kernel

CHUNK = 64  # scores that are screened together, in vector instructions


@kernel
def keep_best(
    products: Array, offered: Array, owners: Array, own: Array, scores: Array, rows: Array
) -> None:
    """Offer a tile of rows to each query's heap of `scores` and `rows`, whose root is its worst.

    `offered` has the rows' numbers, for each query or once for all.
    Of equal scores the earlier row is better, so the order of the tiles changes nothing.
    A query passes over the rows whose owner is its `own`.
    """
    for query in range(len(products)):
        heap_scores, heap_rows, numbers = scores[query], rows[query], offered[query % len(offered)]
        for start in range(0, products.shape[1], CHUNK):
            chunk, worst, promising = products[query, start : start + CHUNK], heap_scores[0], False
            for place in range(len(chunk)):
                promising |= chunk[place] >= worst
            if not promising:
                continue
            for place in range(len(chunk)):
                score, row = chunk[place], numbers[start + place]
                if _worse(heap_scores[0], heap_rows[0], score, row) and owners[row] != own[query]:
                    _replace_worst(heap_scores, heap_rows, score, row)


@njit(inline="always")
def _worse(score: float, row: int, other_score: float, other_row: int) -> bool:
    return (score < other_score) | ((score == other_score) & (row > other_row))


@njit(inline="always")
def _replace_worst(scores: Array, rows: Array, score: float, row: int) -> None:
    parent, child = 0, 1
    while child < len(scores):
        if child + 1 < len(scores):
            child += _worse(scores[child + 1], rows[child + 1], scores[child], rows[child])
        if not _worse(scores[child], rows[child], score, row):
            break
        scores[parent], rows[parent] = scores[child], rows[child]
        parent, child = child, 2 * child + 1
    scores[parent], rows[parent] = score, row


@kernel
def sign_words(columns: Array) -> Array:
    """Each column as words of 64 bits, with a bit set for each positive value."""
    words = np.zeros(((len(columns) + 63) // 64, columns.shape[1]), np.uint64)
    for dimension in range(len(columns)):
        values, word, bit = columns[dimension], words[dimension // 64], np.uint64(dimension % 64)
        for row in range(len(values)):
            word[row] |= np.uint64(values[row] > 0) << bit
    return words


@kernel
def negative_hamming(queries: Array, words: Array) -> Array:
    """Minus the count of bits that differ, by query and row, from the `sign_words` of both."""
    products = np.empty((queries.shape[1], words.shape[1]), np.float32)
    differing = np.empty(words.shape[1], np.int64)
    for query in range(len(products)):
        differing[:] = 0
        for word in range(len(words)):
            asked, stored = queries[word, query], words[word]
            for row in range(len(stored)):
                differing[row] += _count_bits(asked ^ stored[row])
        for row in range(len(differing)):
            products[query, row] = -np.int32(differing[row])
    return products


@njit(inline="always")
def _count_bits(word: np.uint64) -> np.int64:
    """The compiler knows this idiom, and puts the processor's own count in its place."""
    u = np.uint64
    word = word - ((word >> u(1)) & u(0x5555555555555555))
    word = (word & u(0x3333333333333333)) + ((word >> u(2)) & u(0x3333333333333333))
    word = (word + (word >> u(4))) & u(0x0F0F0F0F0F0F0F0F)
    return np.int64((word * u(0x0101010101010101)) >> u(56))
