"""Pictures of a space, as matplotlib figures."""
