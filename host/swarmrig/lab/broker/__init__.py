"""Finding, starting and talking to an MQTT broker."""
