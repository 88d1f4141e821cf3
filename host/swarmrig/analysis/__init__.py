"""From what was recorded to what it means."""
