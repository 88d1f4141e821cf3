"""How much work goes into analysis that a run can do without: the ODE, the theory and the band.

Work is counted, never timed, so that a run leaves out the same parts on every machine. A step is
about one turn on the kernel, or 10 ns.
"""

STEPS = 2e9  # for each part
PYTHON_CALL = 50  # steps


class OverBudget(BaseException):
    """Its text names the part. It can interrupt a rule that is not at fault, so no Exception."""


class Budget:
    def __init__(self, part: str, steps: float = STEPS) -> None:
        """`part` is the subject of a sentence, such as "the exact chain"."""
        self._part, self.left = part, steps

    def spend(self, steps: float) -> None:
        """Call it before the work, with an estimate that counts robots, options and turns."""
        if steps > self.left:
            raise OverBudget(f"{self._part} would take too long to work out")
        self.left -= steps
