"""A summary as words, as a figure and as a page."""
