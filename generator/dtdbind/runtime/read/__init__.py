"""From a tape to elements."""
