"""The features of a pair: one file a term, listed in `registry`."""
