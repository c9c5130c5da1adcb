"""From a `Table` to a `Dataset`, with one module for each decision."""
