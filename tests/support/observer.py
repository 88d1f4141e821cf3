"""Another MQTT client, which sees a run's messages as any outsider would."""

import threading
from contextlib import contextmanager

from paho.mqtt.client import CallbackAPIVersion, Client


@contextmanager
def observing(address, on_message, topic="#"):
    """`on_message` gets the client, the topic and the payload."""
    client, subscribed = Client(CallbackAPIVersion.VERSION2), threading.Event()
    if address.username:
        client.username_pw_set(address.username, address.password)
    client.on_connect = lambda *_: client.subscribe(topic)
    client.on_subscribe = lambda *_: subscribed.set()
    client.on_message = lambda _, __, message: on_message(client, message.topic, message.payload)
    client.connect(address.host, address.port)
    client.loop_start()
    try:
        assert subscribed.wait(30)
        yield client
    finally:
        client.disconnect()
        client.loop_stop()
