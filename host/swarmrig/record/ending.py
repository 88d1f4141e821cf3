"""How one replicate ended."""

from typing import Literal

from pydantic import BaseModel

Reason = Literal["consensus", "horizon", "interrupted", "failed"]


class Ending(BaseModel, frozen=True):
    replicate: int
    reason: Reason
    time: float  # model seconds
    wall: float  # seconds on the coordinator's clock
    dropped: dict[str, int]
    silent: list[int]  # robots whose final state is not known

    @property
    def is_whole(self) -> bool:
        return self.reason in ("consensus", "horizon")
