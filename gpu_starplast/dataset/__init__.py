"""What a dataset is: genes, layers, experiments and limits. Reads no file."""
