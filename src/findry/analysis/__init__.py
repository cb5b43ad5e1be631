"""How does text become terms? It is split into words, which are spelled one way, then stemmed."""
