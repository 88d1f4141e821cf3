"""The MQTT topics. A robot's id is "<fleet>/<name>"; "+" may stand for a name or an index."""

UP = "swarmrig/up/"
DOWN = "swarmrig/down/"
ROLL_CALL = "swarmrig/call"  # from a host to every robot that it may not know of yet

# The fleet of flashed boards, and the beginning of those that run on other machines
BOARDS = "boards"
GUESTS = "guests"


def up(robot_id: str) -> str:
    """From one robot to the host. The topic names the sender, so a broker can vouch for it."""
    return UP + robot_id


def down(robot_id: str) -> str:
    """From the host to one robot."""
    return DOWN + robot_id


def beat(run: int) -> str:
    """From the host to every robot of a run."""
    return f"swarmrig/{run:08x}/beat"


def peers(run: int) -> str:
    """Followed by a robot's index, this is where its neighbours reach it."""
    return f"swarmrig/{run:08x}/peer/"
