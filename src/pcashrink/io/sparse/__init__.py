"""Sparse matrices and single cells, from files and from memory."""
