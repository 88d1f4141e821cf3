"""Ways to look at a run: the report, the live view and exported files."""
