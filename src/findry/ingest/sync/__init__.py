"""How does an index keep in step with a source? It reads what changed, and commits as it goes."""
