"""Suppression of stationary noise in the mel power that Net1 reads. Clean speech passes nearly unchanged."""

import math
from collections import deque

import numpy as np

from ppgvc.config.schema import Features
from ppgvc.dsp.filters import OnePoleFilter, compute_ema_decay, make_smoothing_matrix
from ppgvc.dsp.mfcc import POWER_EPSILON

NOISE_TIME_CONSTANT_SECONDS = 1.0
POWER_TIME_CONSTANT_SECONDS = 0.008
# Standard deviations of the smoothing across bands, as fractions of the band count.
NOISE_SMOOTHING_WIDTH = 1 / 32
POWER_SMOOTHING_WIDTH = 1 / 80
# A frame counts as the loudest within this span, so that a recording's first frames are not taken for its noise.
PEAK_HOLD_MS = 40
NOISE_WEIGHT_EXPONENT = 8  # a frame of half the power has 2**NOISE_WEIGHT_EXPONENT times the weight
MIN_SPECTRAL_FLATNESS = 0.03  # keeps a loud tone, whose geometric mean power is low, from counting as a quiet frame
MIN_WEIGHT = 1e-300
DIGITAL_SILENCE_MEL_POWER = 2 * POWER_EPSILON  # Such a frame is not noise.
# Suppression reaches half strength once the noise estimate covers this span, which protects a speech onset.
NOISE_WARMUP_MS = 50
# Strength by the SNR of loud frames: none without speech, and none for clean speech.
MIN_SNR_DB = 2
MAX_SNR_DB = 32
LOW_SNR_RAMP_DB = 3
HIGH_SNR_RAMP_DB = 8
STRENGTH_TIME_CONSTANT_SECONDS = 0.2  # the onset of clean speech also has a low SNR, but for a shorter time
SUBTRACTION_FACTOR = 0.6
RESIDUAL_NOISE_GAIN = 0.17  # Net1 was trained on noisy speech, and its WER rises if no noise remains


class NoiseLevelTracker:
    """Weights the quietest recent frames as noise, and sets the strength of suppression by their SNR."""

    def __init__(self, hop_ms: int) -> None:
        self._noise_decay = compute_ema_decay(NOISE_TIME_CONSTANT_SECONDS, hop_ms)
        self._strength_decay = compute_ema_decay(STRENGTH_TIME_CONSTANT_SECONDS, hop_ms)
        self._warmup_frames = NOISE_WARMUP_MS / hop_ms
        self._recent_weights = deque([0.0], PEAK_HOLD_MS // hop_ms)
        self._sums = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)

    def push(self, mean_powers: list[float], mean_log_powers: list[float]) -> np.ndarray:
        """Return each frame's weight as noise, the decayed sum of the weights and the strength, as (3, frames, 1)."""
        decay = self._noise_decay
        weight_sum, root_weight_sum, noise_sum, power_sum, squared_power_sum, mean_strength = self._sums
        rows: list[float] = []
        for power, log_power in zip(mean_powers, mean_log_powers, strict=True):
            level = max(math.exp(log_power), MIN_SPECTRAL_FLATNESS * power)
            self._recent_weights.append(level**-NOISE_WEIGHT_EXPONENT if power > DIGITAL_SILENCE_MEL_POWER else 0.0)
            weight = min(self._recent_weights)
            weight_sum = decay * weight_sum + weight + MIN_WEIGHT
            root_weight_sum = decay * root_weight_sum + math.sqrt(weight)
            noise_sum = decay * noise_sum + weight * power
            power_sum = decay * power_sum + power
            squared_power_sum = decay * squared_power_sum + power * power

            strength = _compute_strength(squared_power_sum / power_sum / (noise_sum / weight_sum + POWER_EPSILON))
            mean_strength = strength + self._strength_decay * (mean_strength - strength)
            if strength:
                warmup = (root_weight_sum * root_weight_sum / weight_sum / self._warmup_frames) ** 4
                strength *= mean_strength * warmup / (warmup + 1)
            rows += (weight, weight_sum, strength)
        self._sums = (weight_sum, root_weight_sum, noise_sum, power_sum, squared_power_sum, mean_strength)
        return np.array(rows).reshape(1, -1, 3).T


def _compute_strength(snr: float) -> float:
    """Return the strength of suppression, from 0 to 1, at the power ratio `snr` of loud frames to noise."""
    snr_db = 10 * math.log10(snr)
    if not MIN_SNR_DB < snr_db < MAX_SNR_DB:
        return 0.0
    return min(1.0, (snr_db - MIN_SNR_DB) / LOW_SNR_RAMP_DB, (MAX_SNR_DB - snr_db) / HIGH_SNR_RAMP_DB)


class NoiseSuppressor:
    """Replaces each band that is not well above the noise estimate by a stationary, quieter noise."""

    def __init__(self, features: Features) -> None:
        band_count = features.n_mels
        self._level_tracker = NoiseLevelTracker(features.hop_ms)
        self._noise_sum = OnePoleFilter(compute_ema_decay(NOISE_TIME_CONSTANT_SECONDS, features.hop_ms))
        power_decay = compute_ema_decay(POWER_TIME_CONSTANT_SECONDS, features.hop_ms)
        self._power_sum = OnePoleFilter(power_decay)
        self._noise_smoothing = make_smoothing_matrix(band_count, NOISE_SMOOTHING_WIDTH * band_count)
        self._power_smoothing = (1 - power_decay) * make_smoothing_matrix(
            band_count, POWER_SMOOTHING_WIDTH * band_count
        )
        self._mean_weights = np.full(band_count, 1 / band_count, np.float32)

    def push(self, mel_power: np.ndarray) -> np.ndarray:
        """Filter (frames, n_mels), without delay."""
        floored_power = mel_power + POWER_EPSILON
        mean_powers = floored_power.dot(self._mean_weights).tolist()
        mean_log_powers = np.log(floored_power).dot(self._mean_weights).tolist()
        weights, total_weight, strength = self._level_tracker.push(mean_powers, mean_log_powers)
        noise_sum = self._noise_sum.push(weights * mel_power)
        power_sum = self._power_sum.push(floored_power)
        if not np.count_nonzero(strength):
            return mel_power
        noise_power = (noise_sum / total_weight).astype(np.float32).dot(self._noise_smoothing)
        power = power_sum.astype(np.float32).dot(self._power_smoothing)
        speech_gain = np.maximum(1 - SUBTRACTION_FACTOR * noise_power / power, 0)
        replaced_fraction = (1 - np.square(speech_gain)) * strength.astype(np.float32)
        return mel_power + replaced_fraction * (RESIDUAL_NOISE_GAIN * noise_power - mel_power)
