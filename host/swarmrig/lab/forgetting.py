"""Taking a board's login away."""

from swarmrig.lab.contents import load_copy, remove_copy
from swarmrig.lab.settings import Lab


def forget_board(lab: Lab, name: str) -> str:
    """Returns what to tell the user."""
    contents = load_copy(name)
    del lab.boards[name]
    lab.forgotten[name] = lab.forgotten.get(name, 0) + 1  # flashed again, it gets a new password
    lab.outdated = [board for board in lab.outdated if board != name]
    lab.save()
    remove_copy(name)
    if contents and contents.broker:
        return f"Board {name} is forgotten. It still has the login of {contents.broker}: change it."
    return f"Board {name} is forgotten, and its password no longer opens the lab's broker."
