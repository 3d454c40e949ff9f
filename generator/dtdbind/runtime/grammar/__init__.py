"""The rules of a format: content models, attributes and value types."""
