"""The regression of `voices.spectral_fitting` as a differentiable layer, which trains a base to be cloned from.

Each crop is synthesized by the clone that is fitted to the other crops of its speaker. The losses therefore reward a
hidden layer from which the regression generalizes, and an output that still sounds natural after it. As in use, the fit
reads the speaker's own embeddings, and the synthesis reads embeddings like another speaker's.
"""

from typing import NamedTuple

import numpy as np

from ppgvc.dsp.filters import make_smoothing_matrix
from ppgvc.dsp.stft import Grid
from ppgvc.storage.archive import StoredNetwork
from ppgvc.storage.metadata import Net1Metadata
from ppgvc.text.phones import SILENCE_INDEX
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import Batch
from ppgvc.training.net2.losses import synthesize_waveforms
from ppgvc.training.nn.layers import FrozenOps
from ppgvc.voices.spectral_fitting import (
    LOUDNESS_EXPONENT,
    MAX_LOG_DIFFERENCE,
    MIN_BAND_POWER,
    PAUSE_WEIGHT,
    SMOOTHING_WIDTH_BANDS,
    make_mel_bands,
)

SINGLE_PASS_PENALTY = 60  # It shrinks about as much as the several passes of cloning do at their higher penalty.
INTERCEPT_FEATURE = 8.0  # A large constant feature is hardly penalized.
WEIGHT_EPSILON = 1e-6


class BaseOutput(NamedTuple):
    """Net2's output before the fit."""

    controls: tf.Tensor  # (crops, frames, 3 * bins)
    hidden: tf.Tensor  # (crops, frames, width), the input of the output layer


class CloningFit:
    """Adapts Net2's output for a batch in which each run of `crop_count` consecutive crops has one speaker."""

    def __init__(self, grid: Grid, net1: StoredNetwork[Net1Metadata], crop_count: int) -> None:
        self._grid = grid
        self._net1 = net1
        self._crop_count = crop_count
        self._bands = make_mel_bands(grid)
        self._bins_to_band_means = self._bands.T / self._bands.sum(axis=1)
        self._smoothed_bands = make_smoothing_matrix(len(self._bands), SMOOTHING_WIDTH_BANDS) @ self._bands

    def adapt_controls(self, reference: BaseOutput, source: BaseOutput, batch: Batch) -> tf.Tensor:
        """Fit the clones to `reference`, and return their controls for `source`, (crops, frames, 3 * bins)."""
        correction = _append_intercept(source.hidden) @ self._fit_coefficients(reference, batch) @ self._smoothed_bands
        harmonic_log_gain, noise_log_gain, phase_offset = tf.split(source.controls, 3, axis=-1)
        return tf.concat([harmonic_log_gain + correction, noise_log_gain + correction, phase_offset], axis=-1)

    def _fit_coefficients(self, reference: BaseOutput, batch: Batch) -> tf.Tensor:
        """Return each crop's regression on the other crops of its speaker, (crops, width + 1, bands)."""
        difference, weights = self._measure_difference(tf.stop_gradient(reference.controls), batch)
        harmonic_log_gain, noise_log_gain, _ = tf.split(reference.controls, 3, axis=-1)
        # The value of this term is zero. Its gradient is that of the difference, without a pass through the synthesis.
        harmonic_share = tf.stop_gradient(tf.sigmoid(2 * (harmonic_log_gain - noise_log_gain)))
        log_gain = (noise_log_gain + harmonic_share * (harmonic_log_gain - noise_log_gain)) @ self._bins_to_band_means
        difference += tf.stop_gradient(log_gain) - log_gain

        features = _append_intercept(reference.hidden)
        gram, covariance = (
            self._sum_other_crops(tf.matmul(weights * features, values, transpose_a=True))
            for values in (features, difference)
        )
        return tf.linalg.solve(gram + SINGLE_PASS_PENALTY * tf.eye(features.shape[-1]), covariance)

    def _measure_difference(self, controls: tf.Tensor, batch: Batch) -> tuple[tf.Tensor, tf.Tensor]:
        """Return the change of log amplitude to fit, (crops, frames, bands), and the weights, (crops, frames, 1)."""
        power, target_power = map(self._compute_band_power, synthesize_waveforms(controls, batch, self._grid))
        logits = FrozenOps(self._net1.arrays, "float32").head(
            batch["inputs"][..., :-1], "classifier", len(self._net1.metadata.phones)
        )
        pause_posterior = tf.nn.softmax(logits)[..., SILENCE_INDEX, None]
        mask = batch["mask"][..., None]
        speech_posterior = mask * (1 - pause_posterior)
        loudness = tf.reduce_sum(target_power, axis=-1, keepdims=True) ** LOUDNESS_EXPONENT
        speech_weights = speech_posterior * loudness / self._average_by_speaker(loudness, speech_posterior)
        weights = speech_weights + mask * PAUSE_WEIGHT * pause_posterior**4 + WEIGHT_EPSILON

        difference = 0.5 * tf.math.log(target_power / power)
        mean = self._average_by_speaker(difference, speech_weights)
        difference = mean + tf.clip_by_value(difference - mean, -MAX_LOG_DIFFERENCE, MAX_LOG_DIFFERENCE)
        return difference * speech_weights / weights, weights

    def _compute_band_power(self, audio: tf.Tensor) -> tf.Tensor:
        """Return (crops, frames, bands), averaged over three frames."""
        grid = self._grid
        padding = grid.window // 2
        spectra = tf.signal.stft(tf.pad(audio, [[0, 0], [padding, padding - 1]]), grid.window, grid.hop, grid.n_fft)
        power = (tf.math.real(spectra) ** 2 + tf.math.imag(spectra) ** 2) @ np.ascontiguousarray(self._bands.T)
        return tf.nn.avg_pool1d(power, 3, 1, "SAME") + MIN_BAND_POWER

    def _average_by_speaker(self, values: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        """Return the weighted mean over all frames of each crop's speaker, (crops, 1, values)."""
        weights += WEIGHT_EPSILON
        total, total_weight = (
            self._sum_by_speaker(tf.reduce_sum(terms, axis=1, keepdims=True)) for terms in (weights * values, weights)
        )
        return total / total_weight

    def _sum_other_crops(self, values: tf.Tensor) -> tf.Tensor:
        return self._sum_by_speaker(values) - values

    def _sum_by_speaker(self, values: tf.Tensor) -> tf.Tensor:
        """Replace each crop's `values`, (crops, rows, columns), by their sum over the crops of its speaker."""
        grouped = tf.reshape(values, [-1, self._crop_count, *values.shape[1:]])
        sums = tf.reduce_sum(grouped, axis=1, keepdims=True)
        return tf.reshape(tf.broadcast_to(sums, grouped.shape), values.shape)


def _append_intercept(hidden: tf.Tensor) -> tf.Tensor:
    return tf.pad(hidden, [[0, 0], [0, 0], [0, 1]], constant_values=INTERCEPT_FEATURE)
