"""How does an index keep in step with files? It reads what changed, and commits as it goes."""
