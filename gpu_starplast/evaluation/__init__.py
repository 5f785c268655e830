"""Splits, nulls, metrics and the self-test."""
