"""Stand-ins, examples and references that the tests share."""
