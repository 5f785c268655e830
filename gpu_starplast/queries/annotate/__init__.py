"""Calling a label for unlabelled genes."""
