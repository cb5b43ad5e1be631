"""Where are the documents? Behind two protocols: a `Snapshot` to read and a `Writer` to change."""
