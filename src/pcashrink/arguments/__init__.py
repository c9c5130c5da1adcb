"""What a caller can pass and a config cannot: clean arrays, estimators and splitters."""
