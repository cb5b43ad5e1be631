"""Finds a better pipeline, or a better query, from examples."""
