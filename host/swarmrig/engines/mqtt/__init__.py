"""Robots and coordinator on a real MQTT broker."""
