"""Robots, coordinator and wire bytes on a seeded network in virtual time."""
