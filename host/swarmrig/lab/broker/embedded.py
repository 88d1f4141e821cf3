"""The amqtt broker as a program of its own: python -m swarmrig.lab.broker.embedded CONFIG.json."""

import asyncio
import hmac
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.plugins.base import BaseAuthPlugin, BaseTopicPlugin
from amqtt.plugins.topic_checking import TopicAccessControlListPlugin

_REREAD_SECONDS = 0.2
_logins: dict[str, Any] = {}


def _login_of(session: Any) -> Any:
    """None for a stranger, and for a client whose login was taken away after it connected."""
    login = _logins.get(session.username)
    if login and hmac.compare_digest((session.password or "").encode(), login["password"].encode()):
        return login
    return None


class Passwords(BaseAuthPlugin):  # type: ignore[misc]
    """amqtt's own check takes 150 ms a connection, during which it carries no message."""

    async def authenticate(self, *, session: Any) -> bool:
        # amqtt publishes a will without consulting the topic rules.
        return bool(_login_of(session) and session.clean_session and not session.will_flag)


class Topics(BaseTopicPlugin):  # type: ignore[misc]
    async def topic_filtering(self, *, session: Any, topic: str, action: Any) -> bool:
        login = _login_of(session)
        if login is None:
            return False
        if action == Action.RECEIVE:  # The rules were applied when it subscribed.
            return True
        rules = login["write" if action == Action.PUBLISH else "read"]
        return any(TopicAccessControlListPlugin.topic_ac(topic, rule) for rule in rules)


async def serve(listener: dict[str, Any], logins: str) -> None:
    """`logins` names a file, which may change while the broker runs."""
    _read_logins(Path(logins))
    # Naming the plugins leaves out the default ones, which log every packet.
    plugins: dict[str, Any] = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {}}
    if _logins:
        plugins = {f"{__name__}.{name}": {} for name in ("Passwords", "Topics")}
    await Broker({"listeners": {"default": listener}, "plugins": plugins}).start()
    while _logins:
        await asyncio.sleep(_REREAD_SECONDS)
        with suppress(OSError):  # Windows cannot open a file while it is being replaced
            _read_logins(Path(logins))
    await asyncio.Event().wait()


def _read_logins(path: Path) -> None:
    global _logins
    _logins = json.loads(path.read_bytes())


if __name__ == "__main__":
    asyncio.run(serve(**json.loads(Path(sys.argv[1]).read_bytes())))
