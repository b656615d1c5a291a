"""Runs of consecutive true values in a boolean mask."""

import numpy as np


def find_runs(mask: np.ndarray) -> np.ndarray:
    """Return the start and stop index of each run in `mask`, (frames,), as (runs, 2)."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def measure_run_lengths(mask: np.ndarray) -> np.ndarray:
    """Return for each element of `mask`, (frames,), the length of the run that it is in, or 0."""
    run_lengths = np.diff(find_runs(mask)).ravel()
    lengths = np.zeros(len(mask), int)
    lengths[mask] = run_lengths.repeat(run_lengths)
    return lengths
