"""What every binding needs at run time. It uses the standard library only."""
