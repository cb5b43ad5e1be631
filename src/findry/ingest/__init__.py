"""How do files become documents? A source lists items, extractors read them, a sync writes them."""
