"""From events to problems."""
