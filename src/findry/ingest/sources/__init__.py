"""How do files become documents? A walk lists them, and one reader for each format reads them."""
