"""Readers for the files of particular databases and tools."""
