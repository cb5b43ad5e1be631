"""What did the searcher ask for? Text and filters become one tree."""
