"""From DTD files to a `Schema`."""
