"""Finding elements by key or by identity, and renaming them."""
