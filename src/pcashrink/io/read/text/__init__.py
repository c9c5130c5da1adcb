"""Delimited text: its separator, its header, and the lines that are no rows."""
