"""The robot. The same source runs on MicroPython and, emulated, on CPython."""
