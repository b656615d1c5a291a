"""Attenuates the babble that music without speech would cause.

A content encoder that takes music for speech spreads its posterior over many phones. Speech is rarely that uncertain
for long. Laughter and singing are, but one has pauses and the other a clear F0, which an ensemble lacks.
"""

import copy

import numpy as np

from ppgvc.dsp.filters import compute_ema_decay
from ppgvc.text.phones import SILENCE_INDEX

# The certainty of a frame is the sum of the squared posteriors of the phones, given that it is not silence.
CERTAINTY_BREAKPOINTS = (0.07, 0.15, 0.3, 0.6, 0.9)
OPENING_DB_PER_SECOND = (-200, -80, 0, 100, 500)
MAX_ATTENUATION_DB = 40.0
HOLD_DB = 40.0  # Evidence of speech accumulates to this margin, which delays the closing.
INITIAL_HOLD_DB = 20.0  # the margin at the start, and after a pause or a note
PEAK_TIME_CONSTANT_SECONDS = 1.0
PAUSE_RELATIVE_POWER = 1e-3  # A frame 30 dB below the recent peak is part of a pause.
PAUSE_OPENING_DB_PER_SECOND = 500  # The gaps of laughter open the gate, and the brief dips of music do not.
MIN_NOTE_CONFIDENCE = 0.8
MIN_NOTE_SPEECH_POSTERIOR = 0.5  # A sung note has a vowel here, because `NoteSustainer` comes first.
MIN_NOTE_MS = 400  # A note of this length opens the gate. A shorter one keeps it from closing.


class MusicGate:
    """Accumulates the evidence for speech in the PPG, without delay.

    Unless `is_live`, it starts as far closed as a backward pass over the first push leaves it.
    """

    def __init__(self, hop_ms: int, is_live: bool = True) -> None:
        self._needs_priming = not is_live
        self._pause_step_db = PAUSE_OPENING_DB_PER_SECOND * hop_ms / 1000
        self._steps_db = np.array(OPENING_DB_PER_SECOND) * hop_ms / 1000
        self._peak_decay = compute_ema_decay(PEAK_TIME_CONSTANT_SECONDS, hop_ms)
        self._min_note_frames = MIN_NOTE_MS // hop_ms
        self._note_frames = 0
        self._peak_power = 0.0
        self._margin_db = INITIAL_HOLD_DB

    def push(self, posteriors: np.ndarray, f0_confidence: np.ndarray, source_power: np.ndarray) -> np.ndarray:
        """Take (frames, phones) and two arrays of (frames,), and return the amplitude gain, (frames,)."""
        if self._needs_priming and len(posteriors):
            self._needs_priming = False
            backward_gate = copy.copy(self)
            backward_gate.push(posteriors[::-1], f0_confidence[::-1], source_power[::-1])
            self._margin_db = min(backward_gate._margin_db, INITIAL_HOLD_DB)
        silence_posterior = posteriors[:, SILENCE_INDEX]
        speech_posterior = 1 - silence_posterior
        certainty = (np.vecdot(posteriors, posteriors) - silence_posterior**2) / (speech_posterior**2 + 1e-3)
        steps_db = speech_posterior * np.interp(certainty, CERTAINTY_BREAKPOINTS, self._steps_db)
        margin_db = self._margin_db
        peak_power = self._peak_power
        note_frames = self._note_frames
        gains = []
        columns = (steps_db, speech_posterior, f0_confidence, source_power)
        for step_db, posterior, confidence, power in zip(*map(np.ndarray.tolist, columns), strict=True):
            peak_power = max(power, self._peak_decay * peak_power)
            is_note = confidence > MIN_NOTE_CONFIDENCE and posterior > MIN_NOTE_SPEECH_POSTERIOR
            note_frames = note_frames + 1 if is_note else 0
            if step_db > 0 or not note_frames:
                margin_db += step_db
            if note_frames > self._min_note_frames:
                margin_db = max(margin_db, INITIAL_HOLD_DB)
            elif margin_db < INITIAL_HOLD_DB and power < PAUSE_RELATIVE_POWER * peak_power:
                margin_db += self._pause_step_db
            if margin_db > HOLD_DB:
                margin_db = HOLD_DB
            elif margin_db < -MAX_ATTENUATION_DB:
                margin_db = -MAX_ATTENUATION_DB
            gains.append(1.0 if margin_db >= 0 else 10 ** (margin_db / 20))
        self._margin_db = margin_db
        self._peak_power = peak_power
        self._note_frames = note_frames
        return np.array(gains, np.float32)
