"""Serialized messages to arrays and back, with a file for each message type. `cdr.py` has what they share."""
