"""Post-processing: the output sample rate, then the limiter."""

import numpy as np

from ppgvc.dsp.limiter import PeakLimiter
from ppgvc.dsp.resampling import StreamingResampler


class PostProcessor:
    """Discards the first `lead_in_ms` of audio at `voice_rate`, resamples the rest to `output_rate`, and limits it."""

    def __init__(self, voice_rate: int, output_rate: int, lead_in_ms: int = 0) -> None:
        self._samples_to_discard = voice_rate * lead_in_ms // 1000
        self._resampler = StreamingResampler(voice_rate, output_rate)
        self._limiter = PeakLimiter(output_rate)
        self._output_sample_count = 0

    def push(self, audio: np.ndarray, is_last: bool = False) -> np.ndarray:
        """Take (samples,) at the voice's rate, and return (samples,) at the output rate."""
        discarded_count = min(self._samples_to_discard, len(audio))
        self._samples_to_discard -= discarded_count
        output = self._limiter.push(self._resampler.push(audio[discarded_count:], is_last))
        self._output_sample_count += len(output)
        return output

    def flush(self, audio: np.ndarray, total_sample_count: float) -> np.ndarray:
        """Take the last block, and end the output at `total_sample_count`, which is rounded, but not down to zero."""
        rounded_count = max(round(total_sample_count), total_sample_count > 0)
        remaining_count = rounded_count - self._output_sample_count
        return self.push(audio, is_last=True)[:remaining_count]
