"""Backgrounds for training a content encoder: recorded noise from a directory, and synthetic music and tones."""

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, Settings
from ppgvc.corpora.discovery import find_recordings
from ppgvc.corpora.recordings import load_audio_statistics, load_normalized_audio
from ppgvc.dsp.levels import REFERENCE_SPEECH_RMS
from ppgvc.training.data.music import synthesize_music

MUSIC_PROBABILITY = 0.2  # if there are recordings; otherwise every background is music
MAX_SAMPLING_WEIGHT_SECONDS = 30  # A recording is drawn in proportion to its duration, up to this one.
SNR_RANGE_DB = (0, 22)
NOISE_CORPUS_HINT = "The noise setting names a directory of recordings of noise or instrumental music"
MAINS_FREQUENCIES_HZ = (50, 60, 100, 120)  # A rectifier doubles the frequency.
MAX_HUM_HARMONICS = 16
BEEP_RANGE_HZ = (100, 4000)


def synthesize_tone(sample_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return mains hum or a sine tone at a random level, 16 kHz float32 (sample_count,).

    Without these negative examples, an encoder that is trained on singing classifies tones as vowels.
    """
    if rng.random() < 0.5:
        harmonic_numbers = np.arange(1, rng.integers(2, MAX_HUM_HARMONICS + 1))
        frequencies_hz = rng.choice(MAINS_FREQUENCIES_HZ) * harmonic_numbers
        spread = np.exp(rng.normal(0, rng.uniform(0, 1), len(harmonic_numbers)))
        amplitudes = spread / harmonic_numbers ** rng.uniform(0, 2)
    else:
        frequencies_hz = np.exp([rng.uniform(*np.log(BEEP_RANGE_HZ))])
        amplitudes = np.ones(1)
    times_seconds = rng.random() + np.arange(sample_count) / ANALYSIS_SAMPLE_RATE
    tone = amplitudes @ np.sin(2 * np.pi * np.outer(frequencies_hz, times_seconds))
    return (tone * _sample_background_rms(rng) / np.sqrt(np.sum(amplitudes**2) / 2)).astype(np.float32)


def _sample_background_rms(rng: np.random.Generator) -> float:
    """Return the RMS at a random SNR relative to level-normalized speech."""
    return REFERENCE_SPEECH_RMS * 10 ** (-rng.uniform(*SNR_RANGE_DB) / 20)


class BackgroundSampler:
    """Draws backgrounds from the recordings under `noise_path`, if it is set, and from `synthesize_music`."""

    def __init__(self, settings: Settings, noise_path: str | None) -> None:
        self._settings = settings
        self.files = find_recordings(noise_path, NOISE_CORPUS_HINT) if noise_path else []
        durations_seconds = [load_audio_statistics(settings, path).duration_seconds for path in self.files]
        weights = np.minimum(durations_seconds, MAX_SAMPLING_WEIGHT_SECONDS)
        self._probabilities = weights / weights.sum()

    def sample_background(self, sample_count: int, rng: np.random.Generator) -> np.ndarray:
        """Return 16 kHz float32 (sample_count,), at a random SNR relative to level-normalized speech."""
        if self.files and rng.random() > MUSIC_PROBABILITY:
            background = self._read_excerpt(sample_count, rng)
        else:
            background = synthesize_music(sample_count, rng)
        rms = _sample_background_rms(rng)
        return (background * (rms / (background.std() + 1e-9))).astype(np.float32)

    def _read_excerpt(self, sample_count: int, rng: np.random.Generator) -> np.ndarray:
        """Read from a random position of a random recording, and loop at its end."""
        path = self.files[rng.choice(len(self.files), p=self._probabilities)]
        recording = load_normalized_audio(self._settings, path)
        indices = rng.integers(len(recording)) + np.arange(sample_count)
        return np.take(recording, indices, mode="wrap").astype(np.float32)
