"""The augmentation that Net1 and the Whisper adaptor share: backgrounds, singing, pauses and degradations."""

from collections.abc import Callable, Iterable
from functools import cached_property

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, Settings
from ppgvc.corpora.discovery import compute_corpus_digest
from ppgvc.pipeline.content_encoder import Content
from ppgvc.text.phones import SILENCE_INDEX
from ppgvc.training.data.augmentation import FIELD_DEGRADATION, degrade_audio
from ppgvc.training.data.noise import BackgroundSampler, synthesize_tone
from ppgvc.training.data.singing import SingingSynthesizer

CLEAN_PROBABILITY = 0.3
BACKGROUND_PROBABILITY = 0.5
SINGING_PROBABILITY = 0.06
NO_SPEECH_PROBABILITY = 0.07
TONE_PROBABILITY = 0.03
PAUSE_PROBABILITY = 0.2
MIN_SUNG_SAMPLES = ANALYSIS_SAMPLE_RATE // 4  # The synthesizer's latency would leave nothing of a very short input.


class ContentAugmenter:
    """Holds no state between calls, so threads may share it.

    Attributes:
        noise_digest: The digest of the recordings under `noise_path`.
    """

    def __init__(self, settings: Settings, noise_path: str | None, max_pause_seconds: float) -> None:
        self._backgrounds = BackgroundSampler(settings, noise_path)
        self._max_pause_samples = round(max_pause_seconds * ANALYSIS_SAMPLE_RATE)
        self.noise_digest = compute_corpus_digest(self._backgrounds.files)

    def augment_speech(
        self,
        speech: np.ndarray,
        rng: np.random.Generator,
        read_interfering_speech: Callable[[], np.ndarray] | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Make a training input from level-normalized 16 kHz `speech`, (samples,).

        Returns:
            Audio that may differ in length, and for each of its samples the time in `speech`, in seconds. The time is
            negative in an inserted pause, and where a background replaces the speech.
        """
        draw = rng.random()
        if draw < NO_SPEECH_PROBABILITY:
            background = self._backgrounds.sample_background(len(speech), rng)
            return degrade_audio(background, rng, profile=FIELD_DEGRADATION), np.full(len(speech), -1.0)
        if draw > 1 - TONE_PROBABILITY:
            tone = synthesize_tone(len(speech), rng)
            return degrade_audio(tone, rng) if rng.random() < 0.5 else tone, np.full(len(speech), -1.0)
        audio = speech
        times_seconds = np.arange(len(speech)) / ANALYSIS_SAMPLE_RATE
        if draw < NO_SPEECH_PROBABILITY + SINGING_PROBABILITY and len(speech) >= MIN_SUNG_SAMPLES:
            audio, times_seconds = self._singing.sing(speech, len(speech) / ANALYSIS_SAMPLE_RATE, rng)
        if rng.random() < PAUSE_PROBABILITY:
            padding = rng.integers(self._max_pause_samples, size=2) * rng.integers(2, size=2)
            audio = np.pad(audio, padding)
            times_seconds = np.pad(times_seconds, padding, constant_values=-1)
        if rng.random() < CLEAN_PROBABILITY:
            return audio, times_seconds
        if rng.random() < BACKGROUND_PROBABILITY:
            audio = audio + self._backgrounds.sample_background(len(audio), rng)
        return degrade_audio(audio, rng, read_interfering_speech, FIELD_DEGRADATION), times_seconds

    @cached_property
    def _singing(self) -> SingingSynthesizer:
        return SingingSynthesizer()


def compute_silence_embedding(contents: Iterable[Content]) -> np.ndarray:
    """Return the target of a frame without speech: the mean embedding in the pauses of `contents`, at unit RMS."""
    embedding = np.sum([content.posteriors[:, SILENCE_INDEX] ** 4 @ content.embedding for content in contents], axis=0)
    return embedding / np.sqrt(np.mean(embedding**2) + 1e-20)
