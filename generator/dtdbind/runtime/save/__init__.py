"""From edited elements to the least change of the files that they came from."""
