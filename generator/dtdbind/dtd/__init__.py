"""Reading DTD files into a `Schema`. Start at `reader.py`."""
