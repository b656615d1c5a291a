"""Tells the voiced sounds of a person from instruments and tones, in frames that the content encoder reads as a pause.

A lone singer has a clear F0 in nearly all of the signal's energy, and an ensemble does not. A laugh comes in bursts
that follow speech or glide in F0, and an instrument holds its F0.
"""

import math
from collections import deque

import numpy as np

from ppgvc.dsp.filters import compute_ema_decay
from ppgvc.dsp.levels import REFERENCE_SPEECH_RMS
from ppgvc.dsp.runs import measure_run_lengths
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.pipeline.f0_tracker import VOICING_THRESHOLD
from ppgvc.pipeline.frames import SourceFrames
from ppgvc.text.phones import SILENCE_INDEX

MIN_LOG2_F0 = math.log2(70)  # above mains hum
MIN_POWER = 0.01 * REFERENCE_SPEECH_RMS**2
MIN_OVERTONE_POWER_FRACTION = 1e-4  # above 1.5 times F0, which excludes a sine tone
MIN_SHORT_NOTE_CONFIDENCE = 0.7

MIN_LONG_NOTE_CONFIDENCE = 0.85
MIN_LONG_NOTE_MS = 800  # An ensemble has a clear F0 for about half of this at most.

MIN_HIGH_NOTE_LOG2_F0 = math.log2(350)
MIN_SOLO_CONFIDENCE = 0.8  # the mean over recent pauses, weighted by power
SOLO_TIME_CONSTANT_SECONDS = 0.5

GLIDE_RANGE_OCTAVES_PER_SECOND = (1.6, 21)  # A faster change is a jump between notes.
MIN_GLIDE_LOG2_F0 = math.log2(150)  # A bass drum glides too.
MIN_BURST_TO_MINIMUM_RATIO = 30  # of a frame's power to the lowest within BURST_SPAN_MS before it
BURST_SPAN_MS = 1000
MAX_LAUGHTER_DELAY_MS = 2000  # This soon after speech, a high burst needs no glide.
MAX_SPEECH_SILENCE_POSTERIOR = 0.1


class NoteDetector:
    """Finds long notes, high notes without accompaniment, and bursts of laughter.

    Unless `is_live`, a long note is detected from its start, by the later frames of the same push.
    """

    def __init__(self, encoder: ContentEncoder, is_live: bool = True) -> None:
        hop_ms = encoder.features.hop_ms
        self._is_live = is_live
        self._band_center_hz = encoder.band_center_hz
        self._min_long_note_frames = MIN_LONG_NOTE_MS // hop_ms
        self._solo_decay = compute_ema_decay(SOLO_TIME_CONSTANT_SECONDS, hop_ms)
        self._min_glide_step, self._max_glide_step = (rate * hop_ms / 1000 for rate in GLIDE_RANGE_OCTAVES_PER_SECOND)
        self._max_laughter_delay_frames = MAX_LAUGHTER_DELAY_MS // hop_ms
        self._recent_powers: deque[float] = deque(maxlen=BURST_SPAN_MS // hop_ms)
        self._clear_frame_count = 0
        self._pause_frame_count = math.inf
        self._pause_energy = 0.0
        self._periodic_energy = 0.0
        self._last_log2_f0 = math.nan
        self._last_glide_step = 0.0

    def push(self, source: SourceFrames) -> list[bool]:
        """Return for each frame whether it is such a sound, if `has_overtones` holds too."""
        columns = (source.log2_f0, source.f0_confidence, source.power, source.posteriors[:, SILENCE_INDEX])
        is_note = list(map(self._observe_frame, *map(np.ndarray.tolist, columns), strict=True))
        if self._is_live:
            return is_note
        is_long = measure_run_lengths(source.f0_confidence > MIN_LONG_NOTE_CONFIDENCE) >= self._min_long_note_frames
        return list(is_long & (source.log2_f0 > MIN_LOG2_F0) & (source.power > MIN_POWER) | np.array(is_note, bool))

    def has_overtones(self, source: SourceFrames, index: int) -> bool:
        """Return whether the frame `index` is more than a sine tone."""
        mel_power = source.mel_power[index]
        overtone_power = mel_power[self._band_center_hz > 1.5 * 2 ** source.log2_f0[index]].sum()
        return overtone_power > MIN_OVERTONE_POWER_FRACTION * mel_power.sum()

    def _observe_frame(self, log2_f0: float, confidence: float, power: float, silence_posterior: float) -> bool:
        self._recent_powers.append(power)
        self._clear_frame_count = self._clear_frame_count + 1 if confidence > MIN_LONG_NOTE_CONFIDENCE else 0
        self._pause_frame_count = self._pause_frame_count + 1 if silence_posterior > MAX_SPEECH_SILENCE_POSTERIOR else 0
        self._pause_energy = self._solo_decay * self._pause_energy + silence_posterior * power
        self._periodic_energy = self._solo_decay * self._periodic_energy + silence_posterior * power * confidence
        is_gliding = self._track_glide(log2_f0 if confidence > VOICING_THRESHOLD else math.nan)
        if confidence <= MIN_SHORT_NOTE_CONFIDENCE or log2_f0 <= MIN_LOG2_F0 or power <= MIN_POWER:
            return False
        is_solo = self._periodic_energy > MIN_SOLO_CONFIDENCE * self._pause_energy
        is_high = log2_f0 > MIN_HIGH_NOTE_LOG2_F0
        if self._clear_frame_count >= self._min_long_note_frames or (is_high and is_solo):
            return True
        is_like_laughter = is_gliding or (is_high and self._pause_frame_count < self._max_laughter_delay_frames)
        return is_like_laughter and power > MIN_BURST_TO_MINIMUM_RATIO * min(self._recent_powers)

    def _track_glide(self, log2_f0: float) -> bool:
        """Return whether F0, which is NaN in unvoiced frames, has moved in one direction for two frames."""
        step = log2_f0 - self._last_log2_f0
        glide_step = step if self._min_glide_step < abs(step) < self._max_glide_step else 0.0
        is_gliding = glide_step * self._last_glide_step > 0 and log2_f0 > MIN_GLIDE_LOG2_F0
        self._last_log2_f0 = log2_f0
        self._last_glide_step = glide_step
        return is_gliding
