"""A vector for each passage of each document."""
