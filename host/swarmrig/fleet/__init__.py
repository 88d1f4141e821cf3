"""What goes on a robot, and how it gets there."""
