"""The build, its stages, the self-test and sweeps."""
