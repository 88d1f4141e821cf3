"""What a run leaves on disk. docs/runs.md describes the format."""
