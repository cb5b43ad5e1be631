"""What is fitted to a collection: embeddings, topics, clusters and classifiers."""
