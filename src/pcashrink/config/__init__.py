"""Every key: its type, its default and its meaning. Importing this loads no numeric library."""
