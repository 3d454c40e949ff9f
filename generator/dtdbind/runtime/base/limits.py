"""Limits on a document's size and nesting, so that bad input cannot exhaust memory."""

MAX_DEPTH = 1000
"""Levels of elements, the root included."""

MAX_LOAD_BYTES = 512 * 2**20
"""The size that `load` accepts, after decompression. `stream` has no such limit."""

MAX_ENTITY_GROWTH = 4 * 2**20
"""Characters that entities and a DOCTYPE's own defaults may add to any document."""

ENTITY_GROWTH_PER_BYTE = 10
"""How many more they may add for each byte of the document."""

MAX_ENTITY_DEPTH = 40
"""Levels of entities inside entities."""
