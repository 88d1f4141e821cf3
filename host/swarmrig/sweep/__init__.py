"""A grid of experiments, on this machine's cores or on a Dask cluster."""

from swarmrig.sweep.running import Sweep, run_sweep

__all__ = ["Sweep", "run_sweep"]
