"""The spatial-temporal graph transformer. Only `config`, `graphs` and `engine` import without torch."""
