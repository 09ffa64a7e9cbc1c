"""The three-stage cascade and the state that it keeps. Start reading at `cascade.py`."""
