"""Elements as dictionaries that are ready for JSON. Nothing here is imported until it is used."""
