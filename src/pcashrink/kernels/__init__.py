"""What a projection does to distances and neighbours."""
