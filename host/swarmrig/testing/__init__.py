"""Hardware-in-the-loop tests with pytest. docs/testing.md shows how."""
