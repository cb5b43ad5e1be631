"""One module for each format. Its `read(file)` yields the file's documents."""
