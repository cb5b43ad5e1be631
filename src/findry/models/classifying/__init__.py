"""Learns a field from the documents that have it."""
