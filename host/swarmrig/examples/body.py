"""A body for a board: an LED that shows the opinion. Every hook is optional.

Put it on the boards with `swarmrig flash --body body.py`.
"""

from machine import Pin

LED = Pin(2, Pin.OUT)  # the blue LED of an ESP32 DevKit; yours may be on another pin


def show(opinion: int) -> None:
    """Called when the opinion changes, and by `swarmrig boards --blink`."""
    LED.value(opinion == 1)


# motor = Pin(5, Pin.OUT)


# def act(arm):
#     """Called for each pull. Yield milliseconds to wait; the robot gossips meanwhile."""
#     motor.on()
#     yield 500
#     motor.off()


# def stop():
#     """Turn off all that `act` turns on. Called at boot, and whenever a run ends or is lost."""
#     motor.off()


# def reward(arm):
#     """Called after `act`. What it returns replaces the host's reward."""
#     return light_sensor.read() > 2000
