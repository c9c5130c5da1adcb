"""How few bytes a vector can take: recall by k and precision, and the cheapest index."""
