"""Pre-processing: the caller's blocks to mono float32 at 16 kHz, with silence on both sides."""

from collections.abc import Iterator

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.dsp.levels import downmix_to_mono
from ppgvc.dsp.resampling import StreamingResampler
from ppgvc.pipeline.models import VoiceModels

MAX_SAMPLE_VALUE = 1e6
# Starting one hop early aligns Net1's 20 ms steps with live blocks, which saves 10 ms of latency.
LEAD_IN_MS = 10
# With the look-aheads, enough silence to push the last sample through the lead-in, the steps and the windows.
FLUSH_MARGIN_MS = 70


class PreProcessor:
    """Resamples input at `rate`, adds LEAD_IN_MS before it, and flushes `models` after it."""

    def __init__(self, models: VoiceModels, rate: int) -> None:
        self._resampler = StreamingResampler(rate, ANALYSIS_SAMPLE_RATE)
        self._lead_in_samples = ANALYSIS_SAMPLE_RATE * LEAD_IN_MS // 1000
        self._flush_samples = ANALYSIS_SAMPLE_RATE * (get_lookahead_ms(models) + FLUSH_MARGIN_MS) // 1000

    def push(self, audio: np.ndarray, is_last: bool = False) -> np.ndarray:
        """Take float32 (samples,), and return 16 kHz (samples,)."""
        audio = self._resampler.push(zero_invalid_samples(audio), is_last)
        padding = (self._lead_in_samples, self._flush_samples if is_last else 0)
        self._lead_in_samples = 0
        return np.pad(audio, padding) if any(padding) else audio


def split_to_mono(block: np.ndarray, chunk_length: int) -> Iterator[tuple[np.ndarray, bool]]:
    """Yield (samples, channels) as one or more chunks of mono float32, each with whether it is the final one."""
    for start in range(0, max(1, len(block)), chunk_length):
        yield downmix_to_mono(block[start : start + chunk_length]), start + chunk_length >= len(block)


def get_lookahead_ms(models: VoiceModels) -> int:
    """Return the total look-ahead of the networks. Net1 and the F0 tracker run in parallel."""
    net1_lookahead_ms = models.content_encoder.stored.settings.net1.lookahead_ms
    tracker_lookahead_ms = models.file_f0_tracker.stored.settings.tracker.lookahead_ms
    return max(net1_lookahead_ms, tracker_lookahead_ms) + models.generator.shape.lookahead_ms


def zero_invalid_samples(audio: np.ndarray) -> np.ndarray:
    """Replace NaN and out-of-range samples by zero, since one would stay in the EMAs permanently."""
    is_valid = np.abs(audio) <= MAX_SAMPLE_VALUE
    return audio if is_valid.all() else np.where(is_valid, audio, np.float32(0))
