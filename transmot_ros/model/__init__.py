"""The spatial-temporal graph transformer. `config`, `graphs`, `engine` and `format_1` need no torch."""
