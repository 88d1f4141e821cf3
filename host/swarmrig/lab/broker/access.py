"""Who may connect to a lab's broker, and which topics each of them may use."""

from dataclasses import dataclass, field

from swarmrig.lab.settings import HOST_USER, Certificates, Lab
from swarmrig_protocol import topics
from swarmrig_protocol.topics import BOARDS, GUESTS

_GOSSIP = "swarmrig/+/peer/+"
_BEATS = "swarmrig/+/beat"


@dataclass(frozen=True)
class Login:
    password: str = field(repr=False)
    read: list[str]
    write: list[str]


@dataclass(frozen=True)
class Listener:
    """Where a broker listens, and whom it lets in. With no logins, it lets in anyone."""

    host: str
    port: int
    logins: dict[str, Login] = field(default_factory=dict)
    tls: Certificates | None = field(default=None, repr=False)


def lab_logins(lab: Lab) -> dict[str, Login]:
    def robot(user: str, robot_id: str) -> Login:
        read = [topics.down(robot_id), topics.ROLL_CALL, _BEATS, _GOSSIP]
        return Login(lab.password(user), read, write=[topics.up(robot_id), _GOSSIP])

    return {
        HOST_USER: Login(lab.password(HOST_USER), ["swarmrig/#"], ["swarmrig/#"]),
        GUESTS: robot(GUESTS, f"{GUESTS}/#"),
        **{board: robot(board, f"{BOARDS}/{board}") for board in lab.boards},
    }
