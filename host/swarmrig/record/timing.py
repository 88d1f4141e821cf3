"""How long a run took on the wall clock, and on which broker."""

from pydantic import BaseModel, FiniteFloat


class WallTime(BaseModel):
    run_seconds: FiniteFloat | None = None
    broker: str | None = None
