"""The rules of a format: content models, attributes, value types and their classes."""
