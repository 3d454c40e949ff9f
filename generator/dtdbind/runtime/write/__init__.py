"""From elements to new text."""
