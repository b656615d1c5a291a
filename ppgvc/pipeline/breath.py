"""Restores breaths and unvoiced laughter, which the content encoder reads as a pause, as spectrally shaped noise.

A breath is a short unvoiced sound above the noise floor of a quiet recording. Reverberation decays, a click is too
short, music has an F0, and noise leaves no quiet frame nearby, so none of those is restored.
"""

import math
from collections import deque

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.dsp.filters import compute_ema_decay
from ppgvc.dsp.mfcc import POWER_EPSILON
from ppgvc.dsp.runs import measure_run_lengths
from ppgvc.dsp.source_filter import get_noise_frames
from ppgvc.dsp.stft import Grid, compute_frame_power
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.pipeline.frames import SourceFrames
from ppgvc.pipeline.level_follower import DIGITAL_SILENCE_POWER, REFERENCE_POWER
from ppgvc.text.phones import SILENCE_INDEX

MIN_SILENCE_POSTERIOR = 0.3
MAX_F0_CONFIDENCE = 0.25
MIN_DURATION_MS = 50
MIN_FILE_DETECTION_MS = 70  # In a file, a shorter detection is dropped: it is the ringing of a click.
MAX_DURATION_SECONDS = 1.5
MAX_VOICED_SECONDS = 0.08  # A sound with more F0 than this is music until the next quiet frame.
QUIET_RELATIVE_POWER = 5e-3  # A frame 23 dB below the speech is quiet.
MAX_SECONDS_SINCE_QUIET = 3.0
SPEECH_TIME_CONSTANT_SECONDS = 0.5
MIN_POWER_TO_FLOOR_RATIO = 2.0
FLOOR_RISE_DB_PER_SECOND = 4.0
DECAY_SPAN_MS = 100
MIN_DECAY_RATIO = 0.4  # A sound that loses more power than this over DECAY_SPAN_MS is reverberation.
MIN_BREATH_POWER_FRACTION = 0.2  # of the frame's power, above LOW_CUT_RAMP_HZ
LOW_CUT_RAMP_HZ = (150, 350)
SMOOTHING_WIDTH_BANDS = 1.5


def make_mel_to_density_matrix(grid: Grid, encoder: ContentEncoder) -> np.ndarray:
    """Return the (n_mels, bins) matrix that undoes the pre-emphasis, and smooths and interpolates the bands."""
    mel_bank = encoder.mel_bank
    analysis_bin_hz = np.linspace(0, ANALYSIS_SAMPLE_RATE / 2, len(mel_bank))
    delay = np.exp(-2j * np.pi * analysis_bin_hz / ANALYSIS_SAMPLE_RATE)
    white_noise_power = np.abs(1 - encoder.features.preemphasis * delay) ** 2 @ mel_bank + POWER_EPSILON
    bands = np.arange(mel_bank.shape[1])
    bin_positions = np.interp(grid.frequencies_hz, encoder.band_center_hz, bands)
    weights = np.exp(-0.5 * ((bands[:, None] - bin_positions) / SMOOTHING_WIDTH_BANDS) ** 2)
    weights *= (grid.frequencies_hz <= ANALYSIS_SAMPLE_RATE / 2) / weights.sum(axis=0)
    return weights / white_noise_power[:, None]


class BreathDetector:
    """Finds the frames of breaths from their power, voicing and silence posterior."""

    def __init__(self, hop_ms: int) -> None:
        self.speech_power = REFERENCE_POWER
        self._hop_seconds = hop_ms / 1000
        self._speech_decay = compute_ema_decay(SPEECH_TIME_CONSTANT_SECONDS, hop_ms)
        self._floor_growth = 10 ** (FLOOR_RISE_DB_PER_SECOND * self._hop_seconds / 10)
        self._recent_powers = deque([0.0], MIN_DURATION_MS // hop_ms)
        self._recent_peaks = deque([0.0], DECAY_SPAN_MS // hop_ms)
        self._floor_power = math.inf
        self._seconds_since_quiet = math.inf
        self._sound_seconds = 0.0
        self._voiced_seconds = 0.0

    def observe_frame(self, power: float, f0_confidence: float, silence_posterior: float) -> float:
        """Return the power of the breath in the next frame, which is 0 in most."""
        self._recent_powers.append(power)
        peak_power = max(self._recent_powers)
        self._recent_peaks.append(peak_power)
        self._seconds_since_quiet += self._hop_seconds
        self._floor_power *= self._floor_growth
        is_speech = silence_posterior < MIN_SILENCE_POSTERIOR
        is_voiced = f0_confidence > MAX_F0_CONFIDENCE
        if is_speech and is_voiced:
            self.speech_power = power + self._speech_decay * (self.speech_power - power)
            self._sound_seconds = 0.0
            self._voiced_seconds = 0.0
            return 0.0
        sustained_power = min(self._recent_powers)
        if sustained_power < DIGITAL_SILENCE_POWER:
            return 0.0
        self._floor_power = min(self._floor_power, peak_power)
        is_background = self._update_timers(peak_power, is_voiced)
        if is_speech or is_voiced or is_background or peak_power < MIN_DECAY_RATIO * self._recent_peaks[0]:
            return 0.0
        excess_fraction = max(0.0, 1 - MIN_POWER_TO_FLOOR_RATIO * self._floor_power / sustained_power)
        return excess_fraction * min(power, 2 * sustained_power)

    def _update_timers(self, peak_power: float, is_voiced: bool) -> bool:
        """Observe a frame that is not voiced speech, and return whether it belongs to music or lasting noise."""
        if peak_power < QUIET_RELATIVE_POWER * self.speech_power:
            self._seconds_since_quiet = 0.0
            self._sound_seconds = 0.0
            self._voiced_seconds = 0.0
            return False
        self._sound_seconds += self._hop_seconds
        self._voiced_seconds += is_voiced * self._hop_seconds
        return (
            self._seconds_since_quiet > MAX_SECONDS_SINCE_QUIET
            or self._sound_seconds > MAX_DURATION_SECONDS
            or self._voiced_seconds > MAX_VOICED_SECONDS
        )


class BreathRestorer:
    """Adds noise with the source's smoothed spectrum to the frames of breaths, on `grid`.

    `mel_to_density` is from `make_mel_to_density_matrix`.
    Unless `is_live`, it primes the noise floor on the first push, since a recording often starts with a breath.
    """

    def __init__(self, grid: Grid, mel_to_density: np.ndarray, is_live: bool = True) -> None:
        self._needs_priming = not is_live
        self._is_live = is_live
        self._grid = grid
        self._detector = BreathDetector(grid.hop_ms)
        self._mel_to_density = mel_to_density
        self._frame_count = 0

    def push(self, source: SourceFrames, spectrogram: np.ndarray, dynamics: float) -> None:
        """Add the breaths of `source` in place to the same frames of the output, complex (frames, bins)."""
        breath_powers = []
        columns = (source.power, source.f0_confidence, source.posteriors[:, SILENCE_INDEX])
        frames = list(zip(*map(np.ndarray.tolist, columns), strict=True))
        if self._needs_priming:
            self._needs_priming = False
            for frame in reversed(frames):
                self._detector.observe_frame(*frame)
        for frame in frames:
            power = self._detector.observe_frame(*frame)
            if power:
                power *= (REFERENCE_POWER / self._detector.speech_power) ** (1 - dynamics)
            breath_powers.append(power)
        first_frame_index = self._frame_count
        self._frame_count += len(breath_powers)
        if not any(breath_powers):
            return
        is_detected = np.greater(breath_powers, 0)
        if not self._is_live:
            is_detected &= self._check_durations(source, is_detected)
        indices = np.flatnonzero(is_detected)
        density = source.mel_power[indices] @ self._mel_to_density
        breath_density = density * np.interp(self._grid.frequencies_hz, LOW_CUT_RAMP_HZ, (0, 1))
        breath_density /= density.mean(axis=1, keepdims=True) + 1e-30
        is_breath = breath_density.mean(axis=1) > MIN_BREATH_POWER_FRACTION
        output_power = compute_frame_power(spectrogram[indices], self._grid)
        missing_power = np.maximum(np.take(breath_powers, indices) - output_power, 0)
        amplitude = np.sqrt((is_breath * missing_power * self._grid.window_energy)[:, None] * breath_density)
        spectrogram[indices] += amplitude * get_noise_frames(self._grid, first_frame_index + indices)

    def _check_durations(self, source: SourceFrames, is_detected: np.ndarray) -> np.ndarray:
        """Return (frames,), which is False in clicks and at the start of music. Only later frames reveal those."""
        hop_ms = self._grid.hop_ms
        is_loud = source.power > QUIET_RELATIVE_POWER * self._detector.speech_power
        is_sound = is_loud & (source.posteriors[:, SILENCE_INDEX] >= MIN_SILENCE_POSTERIOR)
        is_brief_sound = measure_run_lengths(is_sound) * hop_ms <= 1000 * MAX_DURATION_SECONDS
        return is_brief_sound & (measure_run_lengths(is_detected) * hop_ms >= MIN_FILE_DETECTION_MS)
