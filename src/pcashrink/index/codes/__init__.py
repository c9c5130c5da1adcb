"""What each engine keeps of a vector, and how it compares that with a query."""
