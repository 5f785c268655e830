"""One file for each format, listed in `registry`. What they share is in `base`."""
