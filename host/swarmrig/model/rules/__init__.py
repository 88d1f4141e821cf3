"""Rules as the host sees them: loading one, and working out what it does."""
