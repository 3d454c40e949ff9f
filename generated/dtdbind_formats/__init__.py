"""The bindings that ship with dtdbind: `hsreplay` and `triplea`."""
