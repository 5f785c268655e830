"""From a manifest, files or frames to a dataset."""
