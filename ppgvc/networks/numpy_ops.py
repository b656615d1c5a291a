"""The network operations in NumPy, for work that needs the hidden activations."""

import numpy as np

from ppgvc.networks.architecture import NORM_EPSILON
from ppgvc.storage.archive import Arrays, get_layer


def normalize_frame_rms(frames: np.ndarray) -> np.ndarray:
    """Scale each frame of (frames, channels) to unit RMS."""
    return frames / np.sqrt(np.mean(frames * frames, axis=1, keepdims=True) + NORM_EPSILON)


class NumpyOps:
    """An implementation of `Ops` on (frames, channels). `head_input` is the input of the latest head."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays = arrays
        self.head_input = np.zeros(0)

    def conv(self, x: np.ndarray, name: str, channel_count: int, kernel_size: int = 1, dilation: int = 1) -> np.ndarray:
        matrix, bias = get_layer(self._arrays, name, kernel_size, x.shape[1], channel_count)
        padded = self.prepend_context(x, (kernel_size - 1) * dilation)
        taps = np.hstack([padded[index * dilation :][: len(x)] for index in range(kernel_size)])
        return taps @ matrix + bias

    def prepend_context(self, x: np.ndarray, frame_count: int) -> np.ndarray:
        """Return `x` after the `frame_count` frames that precede the signal."""
        return np.pad(x, [(frame_count, 0), (0, 0)])

    def head(self, x: np.ndarray, name: str, channel_count: int) -> np.ndarray:
        self.head_input = x
        return self.conv(x, name, channel_count)

    def reshape_frames(self, x: np.ndarray, channel_count: int) -> np.ndarray:
        return x.reshape(-1, channel_count)

    def rms_norm(self, x: np.ndarray) -> np.ndarray:
        return normalize_frame_rms(x)

    def relu(self, x: np.ndarray) -> np.ndarray:
        return np.maximum(x, 0)

    def add(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        return x + y

    def delay(self, x: np.ndarray, frame_count: int) -> np.ndarray:
        return self.prepend_context(x, frame_count)[: len(x)]
