"""MFCCs whose level and cepstral mean are estimated from both sides of each frame, for whole recordings.

A causal mean is wrong at the start of a recording, and for several seconds after music, a clap or a change of level.
The mean of the following seconds is right there, and is wrong before such an event instead. The two are mixed by their
weights and by their distances from the spectrum around the frame, with a strong prior for the causal one.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ppgvc.config.schema import Features
from ppgvc.dsp.filters import OnePoleFilter, compute_ema_decay
from ppgvc.dsp.mfcc import (
    CMN_PRIOR_SECONDS,
    LIFTER_DIVISOR,
    LIFTER_EXPONENT,
    MIN_RELATIVE_LOG_POWER,
    POWER_EPSILON,
    make_cepstral_basis,
)

SEGMENT_MS = 100  # The means are computed once for each segment, and interpolated.
LOOKAHEAD_SEGMENTS = 40
LOCAL_RADIUS_SEGMENTS = 3
ENVELOPE_ORDER = 8  # Distances use this many cepstral coefficients, which do not resolve harmonics.
# Distances and variances are mean squares over the bands, in squared natural logs of power: 1 is (4.3 dB) ** 2.
SPEECH_VARIANCE_RAMP = (1.0, 3.0)  # A tone, a held note and stationary noise vary less than speech does.
DISTANCE_DEAD_ZONE = 0.5  # Phonetic variation alone causes differences of this size.
LOG_ODDS_PER_DISTANCE = 2.0
PRIOR_LOG_ODDS = -8.0  # of the future mean. Net1 is trained on the causal one, and reads noisy speech better with it.
MAX_LOG_LEVEL_ABOVE_LOCAL = 4.0  # 17 dB. Net1 reads speech that is further below the level as silence.

# The columns of a statistics array. All but the first are sums over frames, weighted by amplitude.
SQUARED_WEIGHT = 0
WEIGHT = 1
LOG_POWER = 2
SQUARED_ENVELOPE = 3
CEPSTRUM = slice(4, None)


class LookaheadMfccExtractor:
    """The counterpart of `MfccExtractor` whose output lags by LOOKAHEAD_SEGMENTS."""

    def __init__(self, features: Features) -> None:
        decay = compute_ema_decay(features.mean_seconds, SEGMENT_MS)
        self._segment_frames = SEGMENT_MS // features.hop_ms
        self._prior_frame_count = CMN_PRIOR_SECONDS * 1000 / features.hop_ms
        self._cepstral_basis = make_cepstral_basis(features)
        lifter = np.arange(1, ENVELOPE_ORDER + 1) ** LIFTER_EXPONENT / LIFTER_DIVISOR
        self._envelope_weights = 1 / (features.n_mels * lifter**2)
        self._future_kernel = decay ** np.arange(LOOKAHEAD_SEGMENTS + 1)
        self._past_sums = OnePoleFilter(decay)
        self._past_squared_weight_sum = OnePoleFilter(decay**2)
        self._pending_mel_power = np.zeros((0, features.n_mels), np.float32)
        self._pending_log_power = self._pending_mel_power
        self._statistics = np.zeros((LOCAL_RADIUS_SEGMENTS, CEPSTRUM.start + features.n_mfcc))
        self._last_offsets: np.ndarray | None = None

    def push(self, mel_power: np.ndarray, is_last: bool = False) -> np.ndarray:
        """Append (frames, n_mels), and return the frames whose look-ahead is complete, (frames, n_mfcc) float32."""
        self._append_segments(mel_power, is_last)
        segment_count = len(self._statistics) - LOCAL_RADIUS_SEGMENTS - LOOKAHEAD_SEGMENTS
        if segment_count <= 0:
            return np.zeros((0, self._cepstral_basis.shape[1]), np.float32)
        offsets = self._interpolate_offsets(self._compute_offsets(segment_count))
        log_power = self._pending_log_power[: len(offsets)]
        offsets = offsets[: len(log_power)]
        self._pending_log_power = self._pending_log_power[len(offsets) :]
        self._statistics = self._statistics[segment_count:]
        return np.maximum(log_power - offsets[:, :1], MIN_RELATIVE_LOG_POWER) @ self._cepstral_basis - offsets[:, 1:]

    def _append_segments(self, mel_power: np.ndarray, is_last: bool) -> None:
        """Store the log power and the statistics of the complete segments. At the end, add an empty look-ahead."""
        mel_power = np.concatenate([self._pending_mel_power, mel_power])
        frame_count = len(mel_power) if is_last else len(mel_power) - len(mel_power) % self._segment_frames
        mel_power, self._pending_mel_power = np.split(mel_power, [frame_count])
        log_power = np.log(mel_power + POWER_EPSILON)
        self._pending_log_power = np.concatenate([self._pending_log_power, log_power])

        frame_power = mel_power.mean(axis=1) + POWER_EPSILON
        log_frame_power = np.log(frame_power)
        cepstra = np.maximum(log_power, log_frame_power[:, None] + MIN_RELATIVE_LOG_POWER) @ self._cepstral_basis
        weights = np.sqrt(frame_power)
        padded_count = math.ceil(frame_count / self._segment_frames) * self._segment_frames
        values = np.zeros((padded_count, self._statistics.shape[1]), np.float32)
        values[:frame_count, SQUARED_WEIGHT] = weights
        values[:frame_count, WEIGHT] = 1
        values[:frame_count, LOG_POWER] = log_frame_power
        values[:frame_count, SQUARED_ENVELOPE] = self._square_envelope(cepstra)
        values[:frame_count, CEPSTRUM] = cepstra
        by_segment = values.reshape(-1, self._segment_frames, values.shape[1])
        segments = np.vecmat(by_segment[:, :, SQUARED_WEIGHT].copy(), by_segment)
        padding = np.zeros((LOOKAHEAD_SEGMENTS if is_last else 0, values.shape[1]))
        self._statistics = np.concatenate([self._statistics, segments, padding])

    def _compute_offsets(self, segment_count: int) -> np.ndarray:
        """Return the level and the cepstrum to subtract at the end of each segment, (segments, 1 + n_mfcc)."""
        upcoming = self._statistics[LOCAL_RADIUS_SEGMENTS:]
        past = self._past_sums.push(upcoming[:segment_count]).copy()
        past[:, SQUARED_WEIGHT] = self._past_squared_weight_sum.push(upcoming[:segment_count, SQUARED_WEIGHT])
        future_windows = sliding_window_view(upcoming, len(self._future_kernel), axis=0)
        future = future_windows @ self._future_kernel
        future[:, SQUARED_WEIGHT] = future_windows[:, SQUARED_WEIGHT] @ self._future_kernel**2
        local = sliding_window_view(self._statistics, 2 * LOCAL_RADIUS_SEGMENTS + 1, axis=0)[:segment_count].sum(axis=2)

        past_means, future_means, local_means = (sums / sums[:, WEIGHT, None] for sums in (past, future, local))
        local_speech_weight = self._compute_speech_weight(local_means)
        advantage = self._measure_distance(past_means, local_means) - self._measure_distance(future_means, local_means)
        advantage -= np.clip(advantage, -DISTANCE_DEAD_ZONE, DISTANCE_DEAD_ZONE)
        log_odds = np.log(future[:, WEIGHT] / past[:, WEIGHT]) + LOG_ODDS_PER_DISTANCE * local_speech_weight * advantage
        future_probability = (1 + np.tanh((PRIOR_LOG_ODDS + log_odds) / 2)) / 2
        future_fraction = self._compute_speech_weight(future_means) * future_probability
        means = past_means + future_fraction[:, None] * (future_means - past_means)

        past_count, future_count = (sums[:, WEIGHT] ** 2 / sums[:, SQUARED_WEIGHT] for sums in (past, future))
        frame_count = 1 / ((1 - future_fraction) ** 2 / past_count + future_fraction**2 / future_count)
        cmn_strength = frame_count / (frame_count + self._prior_frame_count)
        level = means[:, LOG_POWER]
        cepstral_mean = means[:, CEPSTRUM] - level[:, None] * self._cepstral_basis.sum(axis=0)
        excess_level = np.maximum(level - local_means[:, LOG_POWER] - MAX_LOG_LEVEL_ABOVE_LOCAL, 0)
        return np.column_stack([level - local_speech_weight * excess_level, cmn_strength[:, None] * cepstral_mean])

    def _interpolate_offsets(self, offsets: np.ndarray) -> np.ndarray:
        """Expand (segments, values) to (frames, values) float32."""
        offsets = offsets.astype(np.float32)
        previous = np.concatenate([offsets[:1] if self._last_offsets is None else self._last_offsets, offsets[:-1]])
        self._last_offsets = offsets[-1:]
        ramp = np.linspace(0, 1, self._segment_frames + 1, dtype=np.float32)[1:, None]
        return (previous[:, None] + ramp * (offsets - previous)[:, None]).reshape(-1, offsets.shape[1])

    def _square_envelope(self, cepstra: np.ndarray) -> np.ndarray:
        """Return the mean square of the smooth log spectrum of each of (rows, n_mfcc)."""
        return cepstra[:, :ENVELOPE_ORDER] ** 2 @ self._envelope_weights

    def _measure_distance(self, means: np.ndarray, other_means: np.ndarray) -> np.ndarray:
        return self._square_envelope(means[:, CEPSTRUM] - other_means[:, CEPSTRUM])

    def _compute_speech_weight(self, means: np.ndarray) -> np.ndarray:
        """Return 0 for a stationary signal and 1 for one that varies as speech does, (segments,)."""
        variance = means[:, SQUARED_ENVELOPE] - self._square_envelope(means[:, CEPSTRUM])
        return np.interp(variance, SPEECH_VARIANCE_RAMP, (0, 1))
