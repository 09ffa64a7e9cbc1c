"""The three-stage cascade and the state that it keeps."""
