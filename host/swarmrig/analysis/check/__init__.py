"""Whether a rule does the same on every engine."""
