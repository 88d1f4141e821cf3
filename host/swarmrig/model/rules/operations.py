"""Everything that a rule can ask of `world`. CONTRIBUTING.md says how to add an operation."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Operation:
    arguments: tuple[str, ...] = ()  # each is a whole number
    is_awaited: bool = False  # it sends a message, and waits for the reply
    asks: bool = False  # it hears a neighbour
    # Whether it does the same for every robot at every time, with chances that can be listed.
    # Only a rule that keeps to such operations has its ODE derived, by `outcomes.BranchingWorld`.
    is_well_mixed: bool = False
    # Whether it reads the time of the wake. Only then do the host's beats tell robots the model
    # time, and does the kernel give each wake a time of its own, which is slower.
    needs_wake_time: bool = False


OPERATIONS = {
    "random": Operation(is_well_mixed=True),
    "below": Operation(("bound",), is_well_mixed=True),
    "number": Operation(),
    "swarm_size": Operation(),
    "degree": Operation(),
    "time": Operation(needs_wake_time=True),
    "ask": Operation(is_awaited=True, asks=True, is_well_mixed=True),
    "ask_neighbour": Operation(("which",), is_awaited=True, asks=True),
    "pull": Operation(("arm",), is_awaited=True, is_well_mixed=True),
    "measure": Operation(("option",), is_awaited=True),
}
