"""Documents in an OpenSearch cluster. ARCHITECTURE.md says how the work is shared."""
