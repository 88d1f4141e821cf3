"""Taking a board's login away."""

from swarmrig.lab import Lab


def forget_board(lab: Lab, name: str) -> str:
    """Returns what to tell the user."""
    del lab.boards[name]
    lab.save()
    return f"Board {name} is forgotten, and a broker started from now on refuses it."
