"""Ridge regression of Net2's output layer, so that its resynthesis of a reference has the reference's spectrum."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ppgvc.dsp.filters import make_smoothing_matrix
from ppgvc.dsp.source_filter import SourceFilterSynthesizer, add_minimum_phase
from ppgvc.dsp.stft import Grid, InverseStft, StreamingStft
from ppgvc.system.progress import report_progress

MEL_BREAK_HZ = 700
BANDS_PER_LOG_UNIT = 31  # 80 bands up to 8 kHz
MIN_BAND_POWER = 3e-7
SMOOTHING_WIDTH_BANDS = 1.5  # A change with finer detail follows the reference's harmonics, and sounds less natural.
PASS_COUNT = 5
MAX_LOG_DIFFERENCE = 2.5
LOUDNESS_EXPONENT = 0.3  # A frame's weight grows with this power of its energy.
PAUSE_WEIGHT = 0.2
NOISE_PERCENTILE = 8
NOISE_POWER_FACTOR = 2.5  # A low percentile underestimates the mean noise power.
MASKING_SNR_DB = 22  # Speech that is this far above the noise masks it, and half of the noise is left in.
DIGITAL_SILENCE_POWER = 1e-8
BLOCK_FRAMES = 500  # Spectrograms and activations exist only one block at a time.


class ReferenceFrames(NamedTuple):
    """A reference recording, and what the unfitted Net2 makes of it."""

    audio: np.ndarray  # (samples,), at the output's sample rate
    hidden: np.ndarray  # (frames, width), the input of Net2's output layer
    f0_hz: np.ndarray  # (frames,), without gaps
    pause_posterior: np.ndarray  # (frames,)


def fit_output_layer(rows: np.ndarray, frames: ReferenceFrames, grid: Grid, ridge_penalty: float) -> np.ndarray:
    """Return the output layer `rows`, (width + 1, 3, bins), with its harmonic and noise gains fitted to `frames`.

    Each pass synthesizes the reference, and regresses the difference of log band amplitudes on the hidden layer.
    """
    rows = rows.copy()
    comparison = _SpectralComparison(frames, grid)
    features = np.pad(frames.hidden, [(0, 0), (0, 1)], constant_values=1)
    weighted_features = features.T * comparison.frame_weights
    penalties = np.append(np.full(len(rows) - 1, ridge_penalty), 0)  # The intercept is free.
    projection = np.linalg.inv(weighted_features @ features + np.diag(penalties)).astype(np.float32) @ weighted_features
    smoothed_bands = make_smoothing_matrix(len(comparison.bands), SMOOTHING_WIDTH_BANDS) @ comparison.bands

    for pass_index in range(PASS_COUNT):
        report_progress(pass_index / PASS_COUNT)
        difference = comparison.compute_difference(_synthesize(rows, features, frames, grid))
        rows[:, :2] += (projection @ difference @ smoothed_bands)[:, None]
    return rows


def make_mel_bands(grid: Grid) -> np.ndarray:
    """Return (bands, bins): triangular mel bands that sum to 1 in each bin."""
    positions = np.log1p(grid.frequencies_hz / MEL_BREAK_HZ) * BANDS_PER_LOG_UNIT
    band_count = round(positions[-1]) + 1
    positions *= (band_count - 1) / positions[-1]
    return np.maximum(0, 1 - np.abs(positions - np.arange(band_count)[:, None]), dtype=np.float32)


def split_into_blocks(length: int, rows_per_frame: int = 1) -> list[slice]:
    """Return consecutive slices of BLOCK_FRAMES frames that cover `length` rows or samples."""
    block_length = BLOCK_FRAMES * rows_per_frame
    return [slice(start, start + block_length) for start in range(0, length, block_length)]


def compute_spectral_features(
    audio: np.ndarray, grid: Grid, transform: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """Return `transform(abs(stft(audio, grid)))`, for a `transform` that treats each frame separately."""
    stft = StreamingStft(grid)
    audio = np.pad(audio, (0, grid.window // 2))
    blocks = split_into_blocks(len(audio), grid.hop)
    return np.concatenate([transform(np.abs(stft.push(audio[block]))) for block in blocks])


class _SpectralComparison:
    """Compares a synthesis with the reference's speech, leaving out the reference's pauses and steady noise.

    Attributes:
        bands: The result of `make_mel_bands`.
        frame_weights: (frames,), about 1 in speech and PAUSE_WEIGHT in pauses.
    """

    def __init__(self, frames: ReferenceFrames, grid: Grid) -> None:
        self._grid = grid
        self.bands = make_mel_bands(grid)
        self._reference_power = self._compute_band_power(frames.audio)
        self._noise_power = _estimate_audible_noise(self._reference_power)
        self._initial_power: np.ndarray | None = None

        speech_posterior = np.maximum(1 - frames.pause_posterior, 0)
        speech_weights = speech_posterior * self._reference_power.sum(axis=1) ** LOUDNESS_EXPONENT
        speech_weights *= speech_posterior.sum() / speech_weights.sum()
        self.frame_weights = speech_weights + PAUSE_WEIGHT * frames.pause_posterior**4
        self._speech_share = (speech_weights / self.frame_weights)[:, None]

    def compute_difference(self, synthesis: np.ndarray) -> np.ndarray:
        """Return the log amplitude by which `synthesis`, (samples,), should change, (frames, bands).

        In pauses, the target is the first synthesis that this method was given.
        """
        power = self._compute_band_power(synthesis)
        if self._initial_power is None:
            self._initial_power = power
        noisy_power = power + self._noise_power
        difference = 0.5 * np.log(self._reference_power / noisy_power)
        # Where the noise estimate exceeds the reference, attenuating the synthesis cannot close the gap.
        difference *= np.where(difference < 0, power / noisy_power, 1)
        speech_difference = np.clip(difference, -MAX_LOG_DIFFERENCE, MAX_LOG_DIFFERENCE)
        pause_difference = 0.5 * np.log(self._initial_power / power)
        return pause_difference + self._speech_share * (speech_difference - pause_difference)

    def _compute_band_power(self, audio: np.ndarray) -> np.ndarray:
        """Return (frames, bands), averaged over three frames so that it does not depend on the pulse positions."""
        power = compute_spectral_features(audio, self._grid, lambda magnitude: magnitude**2 @ self.bands.T)
        power = np.pad(power, [(1, 1), (0, 0)])
        return (power[:-2] + power[1:-1] + power[2:]) / 3 + MIN_BAND_POWER


def _estimate_audible_noise(band_power: np.ndarray) -> np.ndarray:
    """Return the steady noise in (frames, bands) that each frame's speech does not mask, (frames, bands)."""
    frame_power = band_power.sum(axis=1, keepdims=True)
    has_signal = (band_power - MIN_BAND_POWER).sum(axis=1) > DIGITAL_SILENCE_POWER
    noise_power = NOISE_POWER_FACTOR * np.percentile(band_power[has_signal], NOISE_PERCENTILE, axis=0)
    return noise_power / (1 + frame_power / (10 ** (MASKING_SNR_DB / 10) * noise_power.sum()))


def _synthesize(rows: np.ndarray, features: np.ndarray, frames: ReferenceFrames, grid: Grid) -> np.ndarray:
    """Return the output of the layer `rows` on `features`, aligned with `frames.audio`."""
    weights = np.hstack(add_minimum_phase(rows.reshape(len(rows), -1)))
    synthesizer = SourceFilterSynthesizer(grid)
    inverse_stft = InverseStft(grid)
    outputs = []
    for block in split_into_blocks(len(features)):
        controls = features[block] @ weights
        outputs.append(inverse_stft.push(synthesizer.push(controls, frames.f0_hz[block], np.ones(len(controls)))))
    audio = np.concatenate(outputs)[grid.synthesis_offset_samples :]
    return np.pad(audio, (0, len(frames.audio) - len(audio)))
