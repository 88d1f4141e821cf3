"""A run as words, figures, pages and exported files."""
