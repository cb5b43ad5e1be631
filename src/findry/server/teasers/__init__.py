"""What visitors get of documents for members: a teaser of each, and searches over those alone."""
