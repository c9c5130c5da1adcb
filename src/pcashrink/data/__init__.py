"""Sources and preparation: a file or an id becomes a clean matrix with labels."""
