"""Finding a command's input files, and working on them in parallel."""
