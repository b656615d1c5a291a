"""Sample formats and levels: downmixing, short-time power and PCM quantization."""

import numpy as np

from ppgvc.dsp.framing import Framer, make_hann_window

REFERENCE_SPEECH_RMS = 0.07  # The level to which training recordings are normalized.
PCM16_FULL_SCALE = 32768


def downmix_to_mono(samples: np.ndarray) -> np.ndarray:
    """Average (samples, channels) to (samples,) float32. Integer PCM is scaled to the range from -1 to 1."""
    mono = samples[:, 0].astype(np.float32)
    channel_count = samples.shape[1]
    if channel_count > 1:
        for channel in samples.T[1:]:
            mono += channel
        mono /= channel_count
    if samples.dtype.kind == "f":
        return mono
    full_scale = np.float32(2 ** (8 * samples.itemsize - 1))
    offset = np.float32(1 if samples.dtype.kind == "u" else 0)
    return mono / full_scale - offset


class PowerMeter:
    """Measures the variance of a stream in Hann windows. Frame t is centered on sample `t * hop`."""

    def __init__(self, window_length: int, hop: int) -> None:
        self._framer = Framer(window_length, hop, window_length // 2)
        window = make_hann_window(window_length)
        self._weights = window**2 / np.sum(window**2)

    def push(self, audio: np.ndarray) -> np.ndarray:
        """Append (samples,) and return the power of the completed frames, (frames,)."""
        frames = self._framer.push(audio)
        deviations = frames - np.vecdot(frames, self._weights)[:, None]
        return np.square(deviations, out=deviations).dot(self._weights)


def quantize_to_pcm16(audio: np.ndarray) -> np.ndarray:
    """Round float samples to int16 of the same shape, clipping at full scale."""
    return np.clip(np.rint(audio * PCM16_FULL_SCALE), -PCM16_FULL_SCALE, PCM16_FULL_SCALE - 1).astype(np.int16)
