"""Readers: each format becomes a `Table` of cells."""
