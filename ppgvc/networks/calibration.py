"""Estimates of the activations' ranges, from a network's response to a fixed random input.

No speech is needed, so any stored network can be quantized when it is loaded, and its file stays as it is.
"""

from dataclasses import replace

import numpy as np

from ppgvc.networks.architecture import NORM_EPSILON, Network
from ppgvc.networks.numpy_ops import NumpyOps
from ppgvc.storage.archive import Arrays
from ppgvc.system.blas import SINGLE_THREADED_BLAS

SEGMENT_COUNT = 8
SEGMENT_STEPS = 3  # the input is constant over this many steps, since speech changes slowly
# A normalized channel's peak is its mean plus this many standard deviations, and at least MIN_NORMALIZED_PEAK.
PEAK_STANDARD_DEVIATIONS = 6
MIN_NORMALIZED_PEAK = 4.5
RECTIFIED_HEADROOM = 2  # a rectified layer's peak is this multiple of its largest observed value


class _CalibrationOps(NumpyOps):
    """Records the expected peak of each activation."""

    def __init__(self, arrays: Arrays) -> None:
        super().__init__(arrays)
        self.peaks: list[np.ndarray] = []

    def prepend_context(self, x: np.ndarray, frame_count: int) -> np.ndarray:
        """Treat the signal as periodic, so that no frame is spent on the left context."""
        return np.take(x, range(-frame_count, len(x)), axis=0, mode="wrap")

    def rms_norm(self, x: np.ndarray) -> np.ndarray:
        output = super().rms_norm(x)
        peaks = np.abs(output.mean(axis=0)) + PEAK_STANDARD_DEVIATIONS * output.std(axis=0)
        self.peaks.append(np.minimum(np.maximum(peaks, MIN_NORMALIZED_PEAK), output.shape[1] ** 0.5))
        return output

    def relu(self, x: np.ndarray) -> np.ndarray:
        self.peaks.append(np.array(RECTIFIED_HEADROOM * max(x.max(), x.std(), NORM_EPSILON), np.float32))
        return super().relu(x)


@SINGLE_THREADED_BLAS
def estimate_activation_peaks(network: Network, arrays: Arrays) -> list[np.ndarray]:
    """Return the largest expected magnitude of each activation before the output layer, in the order of computation.

    A normalization has one float32 value for each channel, and a ReLU has one for all.
    """
    segments = np.random.default_rng(0).standard_normal((SEGMENT_COUNT, network.input_size)).astype(np.float32)
    ops = _CalibrationOps(arrays)
    replace(network, class_count=0).build(ops, segments.repeat(SEGMENT_STEPS * network.stride, axis=0))
    return ops.peaks
