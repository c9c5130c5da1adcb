"""Applying an exported projection to raw rows."""
