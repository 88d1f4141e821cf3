"""Errors whose message is all that the user needs."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path


@dataclass(frozen=True)
class Argument:
    """Stands in a message for what is a keyword in Python and a flag in the shell."""

    name: str
    value: str = ""

    def __str__(self) -> str:
        return f"{self.name}={self.value}" if self.value else f"`{self.name}`"

    def as_flag(self) -> str:
        return f"--{self.name} {self.value}".strip()


OUT, BROKER = Argument("out"), Argument("broker")


class SwarmrigError(Exception):
    """Made from the pieces of its message, each of which is text or an `Argument`."""

    exit_status = 1

    def __init__(self, *pieces: object) -> None:
        super().__init__("".join(map(str, pieces)))
        self._pieces = pieces

    def add(self, text: str) -> None:
        SwarmrigError.__init__(self, *self._pieces, text)

    @property
    def pieces(self) -> tuple[object, ...]:
        return self._pieces

    def __str__(self) -> str:
        return "".join(map(str, self.pieces))


class InputError(SwarmrigError):
    """The experiment, a file that it names, or an argument is wrong."""

    exit_status = 2
    line: int | None = None  # of the rule, where running it failed


class RunError(SwarmrigError):
    """The input was fine, but the run could not be carried out."""

    folder: Path | None = None  # the run's, if it had recorded something before it failed

    @property
    def pieces(self) -> tuple[object, ...]:
        if self.folder is None:
            return self._pieces
        return (*self._pieces, f"\nThe record so far is in {self.folder}.")


class Halted(RunError):
    """An emergency stop ended the run, so nothing may set its boards moving again unasked."""

    def __init__(self, text: str = "the boards were halted by `swarmrig boards --stop`.") -> None:
        super().__init__(text)


class WorkerDied(RunError):
    """A worker process ended in the middle of a task, as when the system is short of memory."""


def for_the_shell(error: BaseException) -> str:
    """Its message, with flags in place of Python's keywords."""
    pieces = error.pieces if isinstance(error, SwarmrigError) else [error]
    return "".join(p.as_flag() if isinstance(p, Argument) else str(p) for p in pieces)


@contextmanager
def needing_extra(name: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError:
        raise RunError(
            f'this needs an extra. In swarmrig\'s folder: pip install ".[{name}]".'
        ) from None


@contextmanager
def naming(file: Path | None) -> Iterator[None]:
    """Puts the file's name before a message that lacks it."""
    try:
        yield
    except InputError as error:
        if file is None or str(file) in str(error):
            raise
        raise InputError(f"{file}: ", *error.pieces) from None


def suggest(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    nearest = get_close_matches(word, choices, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Use one of: {', '.join(choices)}."


def some_of(items: Iterable[object], most: int = 5) -> str:
    words = [str(item) for item in items]
    rest = len(words) - most
    return ", ".join(words[:most]) + (f" and {rest} more" if rest > 0 else "")
