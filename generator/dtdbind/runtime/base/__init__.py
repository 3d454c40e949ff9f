"""What the rest of the runtime builds on: errors, files, limits and XML's syntax."""
