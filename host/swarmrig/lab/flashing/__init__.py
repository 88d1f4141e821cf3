"""From a blank board to a robot."""
