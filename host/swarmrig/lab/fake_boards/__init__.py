"""Stand-ins for ESP32 boards, which the real esptool and mpremote can talk to."""
