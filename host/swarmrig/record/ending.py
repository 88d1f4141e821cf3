"""How one replicate ended."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

Reason = Literal["consensus", "horizon", "interrupted", "failed"]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Ending(BaseModel, frozen=True):
    replicate: int
    reason: Reason
    time: Seconds  # model seconds
    wall: Seconds  # seconds on the coordinator's clock
    dropped: dict[str, int]
    silent: list[int]  # robots whose final state is not known
    seal: tuple[int, int] | None = None  # the size and CRC-32 of the record when this was written

    @property
    def is_whole(self) -> bool:
        return self.reason in ("consensus", "horizon")


def counted_until(ending: Ending | None, horizon: float) -> float:
    """The model time after which a replicate's rows are no part of the run.

    The clock stands still from a stop at consensus, so no row of such a replicate is late.
    """
    return ending.time if ending and ending.reason != "consensus" else horizon
