"""Whether a run is what the ideal model does. docs/verdict.md has the method."""
