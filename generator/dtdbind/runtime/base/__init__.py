"""Errors, files, limits and XML's rules for characters."""
