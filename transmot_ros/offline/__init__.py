"""Tracking a whole recording with the help of its future frames. Start reading at `refinement.py`."""
