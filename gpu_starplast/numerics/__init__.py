"""Array routines written once for NumPy and CuPy."""
