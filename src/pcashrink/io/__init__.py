"""From a file, a data frame or an id to a clean matrix with its target, and exports back out."""
