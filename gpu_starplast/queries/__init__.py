"""The questions that a space answers."""
