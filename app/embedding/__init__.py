"""The embedding model: its download, its loading, and the vectors that it makes."""
