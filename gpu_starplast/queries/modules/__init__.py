"""Modules: groups of genes that are each other's closest partners."""
