"""What a fake board runs in place of the ESP32 port. These files are for MicroPython."""
