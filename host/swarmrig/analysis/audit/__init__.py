"""Which robot is at fault, judged from the record alone. docs/audit.md has the method."""
