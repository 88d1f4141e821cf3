"""The host's side of the protocol. Like the robot, it does no I/O and reads no clock."""
