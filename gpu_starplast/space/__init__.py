"""Building, querying and saving a neighbour space."""
