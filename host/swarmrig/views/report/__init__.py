"""A run as figures, pages and an animation."""
