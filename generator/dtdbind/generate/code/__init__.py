"""A binding's code file, whose methods and helpers are copied into `model.py`."""
