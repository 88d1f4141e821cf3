"""Three ways to carry out a plan. Each writes to a run folder."""
