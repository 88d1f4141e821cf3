"""The live view: a page on loopback that follows a run's folder."""
