"""Defaults that the command line shows without loading the analysis."""

# The smallest p-value is then 0.001.
RESAMPLES = 999
SEED = 42
