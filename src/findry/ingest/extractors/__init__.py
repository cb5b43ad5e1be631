"""How is a format read? One extractor for each turns an item into documents, or into more items."""
