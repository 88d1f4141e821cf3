"""What robots and the host say to each other. Runs on MicroPython and CPython."""
