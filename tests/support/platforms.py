"""Skips for tests that Windows cannot run."""

import signal

import pytest

_IS_POSIX = hasattr(signal, "SIGHUP")
_REASON = "needs POSIX: its signals, terminals, limits or shell"

needs_posix = pytest.mark.skipif(not _IS_POSIX, reason=_REASON)


def skip_unless_posix():
    """For fixtures and helpers, which cannot be marked."""
    if not _IS_POSIX:
        pytest.skip(_REASON)
