"""Which robot misbehaves, judged from the record alone. docs/audit.md has the method."""
