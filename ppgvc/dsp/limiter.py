"""A peak limiter without look-ahead."""

import math

import numpy as np

LIMITER_KNEE = 0.7
LIMITER_CEILING = 0.95
RELEASE_DB_PER_SECOND = 10


def compress_amplitudes(amplitudes: np.ndarray) -> np.ndarray:
    """Compress the `amplitudes` above LIMITER_KNEE with tanh, so that none exceeds LIMITER_CEILING."""
    linear_part = np.minimum(amplitudes, LIMITER_KNEE)
    headroom = LIMITER_CEILING - LIMITER_KNEE
    return linear_part + headroom * np.tanh((amplitudes - linear_part) / headroom)


class PeakLimiter:
    """Compresses the decaying envelope of the peaks. Compressing each sample would distort every loud period."""

    def __init__(self, rate: int) -> None:
        self._log_decay = RELEASE_DB_PER_SECOND * math.log(10) / 20 / rate
        self._envelope = 0.0

    def push(self, audio: np.ndarray) -> np.ndarray:
        """Take float32 (samples,), and return as many samples. Those under a quiet envelope are unchanged."""
        magnitudes = np.abs(audio)
        if not len(audio) or max(self._envelope, magnitudes.max()) <= LIMITER_KNEE:
            return audio
        log_decays = self._log_decay * np.arange(1, len(audio) + 1)
        log_peaks = np.maximum.accumulate(
            np.log(np.maximum(magnitudes, LIMITER_KNEE / 2, dtype=np.float64)) + log_decays
        )
        envelope = np.exp(np.maximum(log_peaks, math.log(max(self._envelope, LIMITER_KNEE / 2))) - log_decays)
        self._envelope = envelope[-1]
        return (audio * (compress_amplitudes(envelope) / envelope)).astype(np.float32)
