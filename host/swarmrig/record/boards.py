"""What a board said about itself during a run."""

from typing import Any

from pydantic import BaseModel

BODY_HASH = "body_hash"  # among a board's facts, where `body` lists the hooks


class BoardRecord(BaseModel):
    id: str
    robot: str  # its place in the graph
    boots: list[dict[str, Any]] = []  # its facts on joining, and after each reboot
    # By hash, each body's source in the run's folder, or None where this machine does not have it
    bodies: dict[str, str | None] = {}

    @property
    def has_sensor(self) -> bool:
        return any("reward" in str(facts.get("body")) for facts in self.boots)
