"""From a schema and its settings to a `Binding`. Every decision is made here."""
