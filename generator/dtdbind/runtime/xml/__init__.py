"""From bytes to events."""
