"""From events to elements."""
