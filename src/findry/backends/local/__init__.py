"""How is an index kept in a folder? As immutable segments, and one manifest that lists them."""
