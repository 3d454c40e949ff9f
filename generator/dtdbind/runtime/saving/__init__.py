"""Exact saves: from edited objects to the least change of a file's bytes."""
