"""Elements: how they are read, walked, compared, copied and written."""
