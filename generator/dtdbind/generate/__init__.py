"""From a binding to files: rendering, writing and verifying them."""
