"""What does a search give back? A page of hits, with their snippets, passages and suggestions."""
