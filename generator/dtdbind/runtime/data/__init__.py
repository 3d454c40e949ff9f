"""Elements as dictionaries, ready for JSON. Nothing here is imported until it is used."""
