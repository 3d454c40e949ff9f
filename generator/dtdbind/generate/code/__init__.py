"""A binding's code file: its methods go to `model.py`, and the rest to `user_code.py`."""
