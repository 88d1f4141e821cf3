"""The ideal model: the firmware's rule compiled by numba, with instant messages."""
