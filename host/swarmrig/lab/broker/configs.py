"""Writes each broker's configuration into a private folder, and gives the command to start it."""

import getpass
import json
import os
import signal
import sys
from base64 import b64encode
from dataclasses import asdict
from hashlib import pbkdf2_hmac
from pathlib import Path

from swarmrig.lab.broker.access import Listener, Login
from swarmrig.lab.settings import replace_private

_CERTIFICATE, _KEY = "certificate.pem", "key.pem"
_LOGINS, _PID = "logins.json", "pid"
_ROUNDS = 101  # Mosquitto's default. The passwords are random, so more would add nothing.


def embedded_command(folder: Path, listener: Listener) -> list[str]:
    config = {"type": "tcp", "bind": f"{listener.host}:{listener.port}"}
    tls = {"ssl": True, "certfile": _CERTIFICATE, "keyfile": _KEY} if listener.tls else {}
    _write_certificates(folder, listener)
    _write_embedded_logins(folder, listener.logins)
    (folder / "broker.json").write_text(json.dumps({"listener": config | tls, "logins": _LOGINS}))
    return [sys.executable, "-P", "-m", "swarmrig.lab.broker.embedded", "broker.json"]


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
        lines += [f"pid_file {_PID}"]
        _write_mosquitto_logins(folder, listener.logins)
    _write_certificates(folder, listener)
    (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
    return [program, "-c", "mosquitto.conf"]


def change_logins(kind: str, folder: Path, logins: dict[str, Login]) -> bool:
    """Tells a running broker, whose clients stay connected. Returns False if it cannot be told."""
    if kind == "embedded":
        _write_embedded_logins(folder, logins)
        return True
    if sys.platform == "win32":  # Mosquitto rereads its files on a signal, which Windows lacks.
        return False
    _write_mosquitto_logins(folder, logins)
    os.kill(int((folder / _PID).read_text()), signal.SIGHUP)
    return True


def _write_certificates(folder: Path, listener: Listener) -> None:
    if listener.tls:
        (folder / _CERTIFICATE).write_text(listener.tls.certificate)
        (folder / _KEY).write_text(listener.tls.key)


def _write_embedded_logins(folder: Path, logins: dict[str, Login]) -> None:
    by_user = {user: asdict(login) for user, login in logins.items()}
    replace_private(folder / _LOGINS, json.dumps(by_user))


def _write_mosquitto_logins(folder: Path, logins: dict[str, Login]) -> None:
    passwords, rules = [], []
    for user, login in logins.items():
        salt = os.urandom(12)
        digest = pbkdf2_hmac("sha512", login.password.encode(), salt, _ROUNDS)
        salted_hash = f"{b64encode(salt).decode()}${b64encode(digest).decode()}"
        passwords.append(f"{user}:$7${_ROUNDS}${salted_hash}")
        rules += [f"user {user}", *(f"topic read {topic}" for topic in login.read)]
        rules += [f"topic write {topic}" for topic in login.write]
    for name, lines in ("passwords", passwords), ("topics", rules):
        replace_private(folder / name, "\n".join(lines) + "\n")
