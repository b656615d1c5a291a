"""Source-filter synthesis in the STFT domain: a pulse train and white noise, each through its own filter."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ppgvc.dsp.framing import FrameAligner, Framer, make_hann_window
from ppgvc.dsp.stft import Grid, StreamingStft, WindowedFft

MAX_LOG_GAIN = 6.0
# Devoicing moves no harmonic power to the noise below the first frequency, and all of it above the second.
ASPIRATION_RAMP_HZ = (200, 1500)
NOISE_LOOP_MS = 6000  # Listeners detect repetition in noise up to a period of about 4 s.
UNIFORM_NOISE_GAIN = np.sqrt(12)  # Scales uniform noise of unit width to unit variance.


class FilterControls(NamedTuple):
    """The frequency responses of the two filters, each (..., bins). Gains are natural logs; phase is in radians."""

    harmonic_log_gain: Any
    noise_log_gain: Any
    harmonic_phase: Any


def generate_noise_spectrogram(grid: Grid, frame_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return the spectrogram of white noise with unit mean power, (frame_count, bins) complex64.

    The noise is periodic, so the first frame may follow the last.
    """
    noise = rng.random(frame_count * grid.hop, np.float32) - np.float32(0.5)
    window = make_hann_window(grid.window) * np.float32(UNIFORM_NOISE_GAIN / math.sqrt(grid.window_energy))
    fft = WindowedFft(Framer(grid.window, grid.hop, 0), window, grid.n_fft)
    return fft.push(np.resize(noise, len(noise) + grid.window))[:frame_count]


@cache
def _make_noise_loop(grid: Grid) -> np.ndarray:
    return generate_noise_spectrogram(grid, NOISE_LOOP_MS // grid.hop_ms, np.random.default_rng(0))


def get_noise_frames(grid: Grid, frame_indices: np.ndarray) -> np.ndarray:
    """Return a copy of frames of one looped noise spectrogram, which saves an FFT for each: (frames, bins)."""
    loop = _make_noise_loop(grid)
    return loop.take(frame_indices % len(loop), axis=0)


class PulseGenerator:
    """Generates the spectrogram of a band-limited pulse train with unit mean power."""

    def __init__(self, grid: Grid) -> None:
        self._stft = StreamingStft(grid, 1 / math.sqrt(grid.window_energy))
        self._grid = grid
        time = np.arange(grid.hop)
        self._phase_basis = np.stack([np.ones(grid.hop), time, time**2 / (2 * grid.hop)])
        self._last_frequency: float | None = None
        self._phase_cycles = 0.0

    def push(self, f0_hz: np.ndarray) -> np.ndarray:
        """Append (frames,) of F0 and return the spectrogram, (frames, bins) complex64.

        The output lags the input, because a frame needs the F0 at the end of its window.
        """
        hops = self._describe_hops(f0_hz)
        phase = hops[:, :3].dot(self._phase_basis)
        phase -= np.rint(phase)
        # The Dirichlet kernel sums the harmonics in closed form. The offset avoids 0 / 0 at zero phase.
        half_angle = phase.astype(np.float32)
        half_angle *= np.pi
        half_angle += 1e-20
        kernel_order, gain = hops.T[3:, :, None].astype(np.float32)
        pulses = np.sin(kernel_order * half_angle) / np.sin(half_angle)
        pulses -= 1
        pulses *= gain
        return self._stft.push(pulses.ravel())

    def _describe_hops(self, f0_hz: np.ndarray) -> np.ndarray:
        """Interpolate F0 linearly between frames, with all harmonics below the Nyquist frequency.

        Returns:
            (hops, 5): the initial phase in cycles, the initial frequency in cycles per sample, its change, the order
            of the Dirichlet kernel, and the gain to unit power.
        """
        rows: list[float] = []
        for frame_f0_hz in f0_hz.tolist():
            start = self._last_frequency
            end = frame_f0_hz / self._grid.rate
            self._last_frequency = end
            if start is not None:
                harmonic_count = int(0.5 / max(start, end))
                rows += (self._phase_cycles, start, end - start, 2 * harmonic_count + 1, (2 * harmonic_count) ** -0.5)
                self._phase_cycles = (self._phase_cycles + self._grid.hop * (start + end) / 2) % 1
        return np.array(rows).reshape(-1, 5)


class ExcitationGenerator:
    """Generates both excitations for training, where each example has its own noise."""

    def __init__(self, grid: Grid, rng: np.random.Generator) -> None:
        self._grid = grid
        self._rng = rng

    def push(self, f0_hz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take a whole example's (frames,), and return the output of `PulseGenerator` and as many frames of noise."""
        pulses = PulseGenerator(self._grid).push(f0_hz)
        return pulses, generate_noise_spectrogram(self._grid, len(pulses), self._rng)


@cache
def make_minimum_phase_matrix(bin_count: int) -> np.ndarray:
    """Return the (bins, bins) matrix that maps log gains to the minimum phase, by folding the real cepstrum."""
    cepstra = np.fft.irfft(np.eye(bin_count))
    cepstra[:, 1 : bin_count - 1] *= 2
    return np.fft.rfft(cepstra[:, :bin_count], cepstra.shape[1]).imag.astype(np.float32)


def add_minimum_phase(controls: Any, xp: Any = np) -> FilterControls:
    """Split Net2's output into filter controls and add the minimum phase to its phase offset.

    The operation is linear, so conversion applies it once, to the weights of Net2's output layer.

    Args:
        controls: (..., 3 * bins): the harmonic log gain, the noise log gain and the phase offset.
        xp: The array module: NumPy or TensorFlow.
    """
    harmonic_log_gain, noise_log_gain, phase_offset = xp.split(controls, 3, -1)
    minimum_phase = harmonic_log_gain @ make_minimum_phase_matrix(harmonic_log_gain.shape[-1])
    return FilterControls(harmonic_log_gain, noise_log_gain, minimum_phase + phase_offset)


def apply_source_filter(
    controls: FilterControls, pulses: tuple[Any, Any], noise: tuple[Any, Any], xp: Any = np
) -> tuple[Any, Any]:
    """Filter the two excitations and sum them.

    Args:
        controls: The filters.
        pulses: The real and imaginary parts of the pulse train's spectrogram, each (..., bins).
        noise: The real and imaginary parts of the noise's spectrogram, each (..., bins).
        xp: The array module: NumPy or TensorFlow.

    Returns:
        The real and imaginary parts of the output spectrogram, each (..., bins).
    """
    pulses_real, pulses_imaginary = pulses
    noise_real, noise_imaginary = noise
    harmonic_gain = xp.exp(xp.minimum(controls.harmonic_log_gain, MAX_LOG_GAIN))
    noise_gain = xp.exp(xp.minimum(controls.noise_log_gain, MAX_LOG_GAIN))
    filter_real = harmonic_gain * xp.cos(controls.harmonic_phase)
    filter_imaginary = harmonic_gain * xp.sin(controls.harmonic_phase)
    return (
        filter_real * pulses_real - filter_imaginary * pulses_imaginary + noise_gain * noise_real,
        filter_real * pulses_imaginary + filter_imaginary * pulses_real + noise_gain * noise_imaginary,
    )


def apply_voicing_gain(gains: np.ndarray, voicing_gain: np.ndarray, aspiration_ramp: np.ndarray) -> None:
    """Attenuate the harmonic filter in place, and move the power that it loses to the noise filter as aspiration.

    Args:
        gains: (frames, 2, bins): the linear gains of the harmonic filter and of the noise filter.
        voicing_gain: (frames,), the amplitude gain of the harmonics, from 0 to 1.
        aspiration_ramp: (bins,), the fraction of the lost power that moves.
    """
    (frame_indices,) = (voicing_gain < 1).nonzero()
    if not len(frame_indices):
        return
    gain = voicing_gain[frame_indices, None]
    harmonic_gain = gains[frame_indices, 0]
    aspiration_power = (1 - gain * gain) * aspiration_ramp * np.square(harmonic_gain)
    gains[frame_indices, 0] = gain * harmonic_gain
    gains[frame_indices, 1] = np.sqrt(np.square(gains[frame_indices, 1]) + aspiration_power)


class SourceFilterSynthesizer:
    """The streaming form of `apply_source_filter`, with its excitations and a voicing gain."""

    def __init__(self, grid: Grid) -> None:
        self._grid = grid
        self._pulse_generator = PulseGenerator(grid)
        self._aspiration_ramp = np.interp(grid.frequencies_hz, ASPIRATION_RAMP_HZ, (0, 1)).astype(np.float32) ** 2
        self._aligner = FrameAligner()
        self._frame_count = 0

    def push(self, controls: np.ndarray, f0_hz: np.ndarray, voicing_gain: np.ndarray) -> np.ndarray:
        """Append frames to each stream. The three frame counts may differ.

        Args:
            controls: (frames, 3 * bins): the concatenated result of `add_minimum_phase`.
            f0_hz: (frames,), positive in unvoiced frames too.
            voicing_gain: (frames,), from 0 to 1.

        Returns:
            The completed frames, (frames, bins) complex64.
        """
        controls, voicing_gain, pulses = self._aligner.push(controls, voicing_gain, self._pulse_generator.push(f0_hz))
        frame_count, bin_count = pulses.shape
        log_gains = controls[:, : 2 * bin_count]
        if log_gains.max(initial=0) > MAX_LOG_GAIN:  # This is rare, and the check costs less than the limit.
            log_gains = np.minimum(log_gains, MAX_LOG_GAIN)
        gains = np.exp(log_gains).reshape(frame_count, 2, bin_count)
        apply_voicing_gain(gains, voicing_gain, self._aspiration_ramp)

        phase = controls[:, 2 * bin_count :]
        spectrogram = np.empty(pulses.shape, np.complex64)
        np.multiply(gains[:, 0], np.cos(phase), out=spectrogram.real)
        np.multiply(gains[:, 0], np.sin(phase), out=spectrogram.imag)
        spectrogram *= pulses
        noise = get_noise_frames(self._grid, np.arange(self._frame_count, self._frame_count + frame_count))
        noise *= gains[:, 1]
        spectrogram += noise
        self._frame_count += frame_count
        return spectrogram
