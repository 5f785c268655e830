"""Structural proxies of graph collections."""
