"""Turn an XML DTD into a typed Python package."""
