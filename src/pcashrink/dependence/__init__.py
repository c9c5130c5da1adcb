"""Rows that are not independent: a series, near copies and synthetic rows."""
