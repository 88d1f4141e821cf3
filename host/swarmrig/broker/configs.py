"""Writes each broker's configuration into a private folder, and gives the command to start it."""

import getpass
import json
import os
import sys
from base64 import b64encode
from dataclasses import asdict
from hashlib import pbkdf2_hmac
from pathlib import Path

from swarmrig.broker.access import Listener

_CERTIFICATE, _KEY = "certificate.pem", "key.pem"
_ROUNDS = 101  # Mosquitto's own; the passwords are random, so more would add nothing


def embedded_command(folder: Path, listener: Listener) -> list[str]:
    config = {"type": "tcp", "bind": f"{listener.host}:{listener.port}"}
    tls = {"ssl": True, "certfile": _CERTIFICATE, "keyfile": _KEY} if listener.tls else {}
    logins = {user: asdict(login) for user, login in listener.logins.items()}
    _write_certificates(folder, listener)
    (folder / "broker.json").write_text(json.dumps({"listener": config | tls, "logins": logins}))
    return [sys.executable, "-P", "-m", "swarmrig.broker.embedded", "broker.json"]


def mosquitto_command(folder: Path, listener: Listener, program: str) -> list[str]:
    lines = [
        f"listener {listener.port} {listener.host}",
        "persistence false",
        "set_tcp_nodelay true",
        "max_queued_messages 1000000",
        "log_type error",
        f"allow_anonymous {'false' if listener.logins else 'true'}",
    ]
    if listener.tls:
        lines += [f"certfile {_CERTIFICATE}", f"keyfile {_KEY}"]
    if listener.logins:
        # Started by root, it would become another user, who cannot read this folder.
        lines += ["password_file passwords", "acl_file topics", f"user {getpass.getuser()}"]
        _write_logins(folder, listener)
    _write_certificates(folder, listener)
    (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    return [program, "-c", "mosquitto.conf"]


def _write_certificates(folder: Path, listener: Listener) -> None:
    if listener.tls:
        (folder / _CERTIFICATE).write_text(listener.tls.certificate)
        (folder / _KEY).write_text(listener.tls.key)


def _write_logins(folder: Path, listener: Listener) -> None:
    passwords, rules = [], []
    for user, login in listener.logins.items():
        salt = os.urandom(12)
        digest = pbkdf2_hmac("sha512", login.password.encode(), salt, _ROUNDS)
        passwords.append(
            f"{user}:$7${_ROUNDS}${b64encode(salt).decode()}${b64encode(digest).decode()}"
        )
        rules += [f"user {user}", *(f"topic read {topic}" for topic in login.read)]
        rules += [f"topic write {topic}" for topic in login.write]
    for name, lines in ("passwords", passwords), ("topics", rules):
        (folder / name).touch(0o600)
        (folder / name).write_text("\n".join(lines) + "\n")
