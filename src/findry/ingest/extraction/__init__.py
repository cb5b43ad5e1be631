"""Runs extractors on a file and on all that is inside it, away from the index and its lock."""
