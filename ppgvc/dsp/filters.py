"""Simple filters: pre-emphasis, a one-pole filter, a weighted exponential moving average (EMA) and a band smoother.

SciPy's `lfilter` is not used because conversion does not depend on SciPy.
"""

from functools import cache, lru_cache

import numpy as np

BLOCK_LENGTH = 16
WEIGHT_EPSILON = 1e-9
MIN_SMOOTHING_WEIGHT = 1e-4  # keeps a loud band from leaking into distant, quiet ones


def preemphasis(audio: np.ndarray, coefficient: float = 0.97, previous: float = 0.0) -> np.ndarray:
    """Return `y[n] = x[n] - coefficient * x[n - 1]` for `audio` of shape (samples,), where `x[-1]` is `previous`."""
    delayed = np.concatenate([np.array([previous], np.float32), audio])[:-1]
    return audio - coefficient * delayed


def inv_preemphasis(audio: np.ndarray, coefficient: float = 0.97) -> np.ndarray:
    """Invert `preemphasis` on `audio` of shape (samples,)."""
    return OnePoleFilter(coefficient).push(audio).astype(np.result_type(audio, np.float32))


def compute_ema_decay(time_constant_seconds: float, hop_ms: int) -> float:
    """Return the per-frame EMA decay, `exp(-hop_ms / (1000 * time_constant_seconds))`."""
    return float(np.exp(-hop_ms / 1000 / time_constant_seconds))


@cache
def make_smoothing_matrix(band_count: int, width_bands: float) -> np.ndarray:
    """Return a Gaussian smoother across bands with the standard deviation `width_bands`, (band_count, band_count)."""
    distances = np.subtract.outer(range(band_count), range(band_count))
    weights = np.exp(-0.5 * (distances / width_bands) ** 2)
    return np.where(weights > MIN_SMOOTHING_WEIGHT, weights / weights.sum(axis=0), 0).astype(np.float32)


@lru_cache(maxsize=1024)
def _make_recursion_matrix(decay: float, length: int) -> np.ndarray:
    """Return (length, 1 + length), which maps the previous output and `length` inputs to their outputs."""
    lags = np.arange(1, length + 1)[:, None] - np.arange(length + 1)
    return np.where(lags >= 0, decay ** np.abs(lags), 0.0)


def _filter_blocks(values: np.ndarray, previous: np.ndarray, decay: float) -> np.ndarray:
    """Run `OnePoleFilter` on (frames, columns) that follow the output `previous`, (1, columns).

    The outputs at the ends of the blocks obey the same recursion, with the decay of one block.
    """
    frame_count, column_count = values.shape
    if frame_count <= BLOCK_LENGTH:
        return _make_recursion_matrix(decay, frame_count).dot(np.concatenate((previous, values)))
    matrix = _make_recursion_matrix(decay, BLOCK_LENGTH)
    block_count = frame_count // BLOCK_LENGTH
    blocks = np.zeros((block_count + 1, 1 + BLOCK_LENGTH, column_count))
    blocks[:-1, 1:] = values[: block_count * BLOCK_LENGTH].reshape(block_count, BLOCK_LENGTH, column_count)
    blocks[-1, 1 : 1 + frame_count % BLOCK_LENGTH] = values[block_count * BLOCK_LENGTH :]
    blocks[1:, 0] = _filter_blocks(matrix[-1] @ blocks[:-1], previous, decay**BLOCK_LENGTH)
    blocks[:1, 0] = previous
    return (matrix @ blocks).reshape(-1, column_count)[:frame_count]


class OnePoleFilter:
    """Computes `y[n] = decay * y[n - 1] + x[n]` along the first axis, as matrix products."""

    def __init__(self, decay: float) -> None:
        self._decay = decay
        self._last_output: np.ndarray | None = None

    def push(self, values: np.ndarray) -> np.ndarray:
        """Filter (frames,) or (frames, columns), and return float64 of the same shape, which must not be modified."""
        if values.ndim == 1:
            return self.push(values[:, None])[:, 0]
        previous = np.zeros((1, values.shape[1])) if self._last_output is None else self._last_output
        output = _filter_blocks(values, previous, self._decay)
        if len(output):
            self._last_output = output[-1:]
        return output


class WeightedEma:
    """An EMA along the first axis in which each frame has its own weight."""

    def __init__(self, time_constant_seconds: float, hop_ms: int) -> None:
        self._sums = OnePoleFilter(compute_ema_decay(time_constant_seconds, hop_ms))

    def push(self, values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Update the average.

        Args:
            values: (frames, columns).
            weights: (frames, columns) or (frames, 1), non-negative.

        Returns:
            The average after each frame, and the decayed sum of the weights, which has the shape of `weights`.
        """
        weights = weights + WEIGHT_EPSILON
        column_count = values.shape[1]
        sums = self._sums.push(np.concatenate((weights * values, weights), axis=1))
        total_weight = sums[:, column_count:]
        return sums[:, :column_count] / total_weight, total_weight
