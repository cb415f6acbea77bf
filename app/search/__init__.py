"""Finding notes by words and by meaning."""
