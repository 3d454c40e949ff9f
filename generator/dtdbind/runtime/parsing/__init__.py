"""From bytes to expat's events."""
