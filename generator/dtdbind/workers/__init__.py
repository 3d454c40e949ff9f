"""Finding documents, and spreading work on them over processes or a cluster."""
