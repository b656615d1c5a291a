"""Continues a vowel through a held note, which a content encoder trained on speech reads as a pause.

The F0 tracker still follows the note. But it also follows hum and music, so a note must begin as a recognized
sonorant. Otherwise it takes a neutral vowel if `NoteDetector` accepts it, or if singing is declared.
"""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, Net2Shape
from ppgvc.dsp.filters import compute_ema_decay
from ppgvc.dsp.levels import REFERENCE_SPEECH_RMS
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.pipeline.f0_tracker import VOICING_THRESHOLD
from ppgvc.pipeline.frames import SourceFrames
from ppgvc.pipeline.generator import select_content_input
from ppgvc.pipeline.note_detection import NoteDetector
from ppgvc.text.phones import SILENCE_INDEX

OBSTRUENT_NAMES = "p t k b d g pcl tcl kcl bcl dcl gcl dx q ch jh f v th dh s z sh zh hh hv epi pau"
OBSTRUENTS = frozenset(OBSTRUENT_NAMES.split())
MIN_SONORANT_POSTERIOR = 0.8
MIN_VOWEL_CHANGE_POSTERIOR = 0.98  # A vowel that is already fading into silence must not be the one held.
MAX_NOTE_SECONDS = 8.0  # since the last recognized sonorant
MAX_F0_STEP_OCTAVES = 0.4  # between frames
MIN_RELATIVE_POWER = 0.03  # A note ends 15 dB below its recent peak, before background music can continue it.
PEAK_TIME_CONSTANT_SECONDS = 0.3
MAX_OBSTRUENT_SECONDS = 0.2  # A voiced obstruent that lasts longer is a misread vowel too.
FULL_REPLACEMENT_POSTERIOR = 0.4
# Hum is a quiet sound that is never much weaker than it is now.
MAX_HUM_POWER = 0.1 * REFERENCE_SPEECH_RMS**2
MAX_HUM_TO_MINIMUM_RATIO = 4.0
RAMP_IN_SECONDS = 0.05  # The first frames overlap the start of the signal, so they do not count as its minimum.

MAX_VOWEL_LOG2_F0 = math.log2(750)  # Above this, the harmonics are too sparse for a vowel to be recognized.

NEUTRAL_VOWEL_F0_HZ = 160
NEUTRAL_VOWEL_FORMANTS_HZ = (700, 1200, 2500, 3500)
NEUTRAL_VOWEL_BANDWIDTH_HZ = 90
NEUTRAL_VOWEL_SECONDS = 0.15


def synthesize_neutral_vowel() -> np.ndarray:
    """Return a short open vowel between two silences, 16 kHz (samples,)."""
    harmonic_hz = np.arange(NEUTRAL_VOWEL_F0_HZ, ANALYSIS_SAMPLE_RATE / 2, NEUTRAL_VOWEL_F0_HZ)
    formant_hz = np.array(NEUTRAL_VOWEL_FORMANTS_HZ)[:, None]
    resonances = formant_hz**2 / (formant_hz**2 - harmonic_hz**2 + 1j * harmonic_hz * NEUTRAL_VOWEL_BANDWIDTH_HZ)
    amplitudes = np.concatenate([[0], resonances.prod(axis=0) / harmonic_hz, [0]])
    period = np.fft.irfft(amplitudes)
    vowel = np.resize(REFERENCE_SPEECH_RMS * period / period.std(), round(NEUTRAL_VOWEL_SECONDS * ANALYSIS_SAMPLE_RATE))
    return np.pad(vowel, len(vowel)).astype(np.float32)


class Vowel(NamedTuple):
    """One frame of `SourceFrames.content` and of `SourceFrames.posteriors`."""

    content: np.ndarray
    posteriors: np.ndarray


class NoteSustainer:
    """Replaces the content of a voiced frame that is read as silence by that of the note's last sonorant."""

    def __init__(self, encoder: ContentEncoder, shape: Net2Shape, is_live: bool = True) -> None:
        self._detector = NoteDetector(encoder, is_live)
        self._encoder = encoder
        self._shape = shape
        self._sonorant_mask = np.array([phone not in OBSTRUENTS for phone in encoder.phones], np.float32)
        self._sonorant_mask[SILENCE_INDEX] = 0
        self._hop_seconds = encoder.features.hop_ms / 1000
        self._peak_decay = compute_ema_decay(PEAK_TIME_CONSTANT_SECONDS, encoder.features.hop_ms)
        self._vowel: Vowel | None = None
        self._held_seconds = 0.0
        self._peak_power = 0.0
        self._minimum_power = math.inf
        self._elapsed_seconds = 0.0
        self._last_log2_f0 = 0.0

    def push(self, source: SourceFrames, is_singing: bool = False) -> SourceFrames:
        """Return a copy of `source` that has new `content` and `posteriors` in held notes."""
        content = source.content.copy()
        posteriors = source.posteriors.copy()
        columns = (posteriors @ self._sonorant_mask, source.log2_f0, source.f0_confidence, source.power)
        rows = zip(*map(np.ndarray.tolist, columns), self._detector.push(source), strict=True)
        for index, (sonorant_posterior, log2_f0, confidence, power, is_note) in enumerate(rows):
            if not self._track_note(log2_f0, confidence, power):
                self._vowel = None
                self._held_seconds = 0.0
            elif log2_f0 > MAX_VOWEL_LOG2_F0 and is_note and self._detector.has_overtones(source, index):
                self._vowel = self._neutral_vowel
                content[index], posteriors[index] = self._vowel
            elif sonorant_posterior > MIN_SONORANT_POSTERIOR:
                if self._vowel is None or sonorant_posterior > MIN_VOWEL_CHANGE_POSTERIOR:
                    self._vowel = Vowel(source.content[index], source.posteriors[index])
                self._held_seconds = 0.0
            elif vowel := self._select_vowel(source, index, is_note, is_singing):
                is_too_long = self._held_seconds > MAX_OBSTRUENT_SECONDS
                misread_posterior = 1 - sonorant_posterior if is_too_long else posteriors[index, SILENCE_INDEX]
                fraction = min(1, misread_posterior / FULL_REPLACEMENT_POSTERIOR)
                content[index] += fraction * (vowel.content - content[index])
                posteriors[index] += fraction * (vowel.posteriors - posteriors[index])
        return SourceFrames(content, posteriors, *source[2:])

    def _track_note(self, log2_f0: float, confidence: float, power: float) -> bool:
        """Observe one frame, and return whether it continues the voicing of the previous one."""
        f0_step_octaves = abs(log2_f0 - self._last_log2_f0)
        self._last_log2_f0 = log2_f0
        self._peak_power = max(power, self._peak_decay * self._peak_power)
        self._elapsed_seconds += self._hop_seconds
        if power < self._minimum_power and self._elapsed_seconds > RAMP_IN_SECONDS:
            self._minimum_power = power
        is_hum = power < MAX_HUM_POWER and power < MAX_HUM_TO_MINIMUM_RATIO * self._minimum_power
        is_loud = power > MIN_RELATIVE_POWER * self._peak_power and not is_hum
        return confidence > VOICING_THRESHOLD and f0_step_octaves < MAX_F0_STEP_OCTAVES and is_loud

    def _select_vowel(self, source: SourceFrames, index: int, is_note: bool, is_singing: bool) -> Vowel | None:
        """Return the vowel of a voiced frame that is not read as a sonorant, or None if it is not part of a note."""
        self._held_seconds += self._hop_seconds
        if self._held_seconds > MAX_NOTE_SECONDS and not is_singing:
            return None
        if self._vowel is None and (is_singing or (is_note and self._detector.has_overtones(source, index))):
            self._vowel = self._neutral_vowel
        return self._vowel

    @cached_property
    def _neutral_vowel(self) -> Vowel:
        content = self._encoder.encode(synthesize_neutral_vowel())
        index = np.argmax(content.posteriors @ self._sonorant_mask)
        return Vowel(select_content_input(self._shape, content)[index], content.posteriors[index])
