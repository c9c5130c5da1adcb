"""Data that is no file of the user's: bundled, generated, or from the UCI repository."""
