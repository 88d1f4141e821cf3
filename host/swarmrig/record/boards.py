"""What a board said about itself during a run."""

from typing import Any

from pydantic import BaseModel


class BoardRecord(BaseModel):
    id: str
    robot: str  # its place in the graph
    boots: list[dict[str, Any]] = []  # its facts on joining, and after each reboot

    @property
    def has_sensor(self) -> bool:
        return any("reward" in str(facts.get("body")) for facts in self.boots)
