"""From held-out losses to one recommended k."""
