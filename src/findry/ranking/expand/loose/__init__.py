"""Lets a query match the other ways in which a collection writes its words and codes."""
