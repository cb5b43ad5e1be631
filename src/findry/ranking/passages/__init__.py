"""Finds the best passages of documents, for snippets, `passages` and the cross-encoder."""
