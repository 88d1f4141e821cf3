"""Plumbing that knows nothing of swarms."""
