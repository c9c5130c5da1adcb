"""Collections of vectors, which may be larger than memory, with their queries and judgments."""
