"""The Model Context Protocol, by which a language model searches."""
