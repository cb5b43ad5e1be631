"""Where do items come from? A source lists them: a folder, one file, or a stream."""
