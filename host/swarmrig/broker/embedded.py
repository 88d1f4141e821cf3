"""The amqtt broker as a program of its own: python -m swarmrig.broker.embedded CONFIG.json."""

import asyncio
import hmac
import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.plugins.base import BaseAuthPlugin, BaseTopicPlugin
from amqtt.plugins.topic_checking import TopicAccessControlListPlugin


@dataclass
class _Logins:
    logins: dict[str, Any] = field(default_factory=dict)


class Passwords(BaseAuthPlugin):  # type: ignore[misc]
    """amqtt's own check takes 150 ms a connection, during which it carries no message."""

    Config = _Logins

    async def authenticate(self, *, session: Any) -> bool:
        login = self.config.logins.get(session.username)
        # amqtt publishes a will without consulting the topic rules.
        if login is None or session.will_flag or not session.clean_session:
            return False
        return hmac.compare_digest((session.password or "").encode(), login["password"].encode())


class Topics(BaseTopicPlugin):  # type: ignore[misc]
    Config = _Logins

    async def topic_filtering(self, *, session: Any, topic: str, action: Any) -> bool:
        if action == Action.RECEIVE:  # settled when it subscribed
            return True
        rules = self.config.logins[session.username][
            "write" if action == Action.PUBLISH else "read"
        ]
        return any(TopicAccessControlListPlugin.topic_ac(topic, rule) for rule in rules)


async def serve(listener: dict[str, Any], logins: dict[str, Any]) -> None:
    # Naming the plugins leaves out the default ones, which log every packet.
    plugins: dict[str, Any] = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {}}
    if logins:
        plugins = {f"{__name__}.{name}": {"logins": logins} for name in ("Passwords", "Topics")}
    await Broker({"listeners": {"default": listener}, "plugins": plugins}).start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(serve(**json.loads(Path(sys.argv[1]).read_bytes())))
