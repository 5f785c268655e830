"""What may be known about a pair of genes."""
