"""The prosody that follows rules instead of the training corpus: pauses, speed, and the rise of a question."""

import numpy as np

from ppgvc.text.features import PAUSE_INDEX, Tokens
from ppgvc.text.symbols import Boundary, Utterance, is_vowel

# All durations are in frames of 10 ms.
LEADING_PAUSE_FRAMES = 10
COMMA_PAUSE_FRAMES = 16
SENTENCE_PAUSE_FRAMES = 32
PARAGRAPH_PAUSE_FRAMES = 70
TRAILING_PAUSE_FRAMES = 14  # The rest of an utterance's last pause is a gap that only precedes another utterance.
MIN_RISE_FRAMES = 18


def compute_durations(utterance: Utterance, tokens: Tokens, predicted_frames: np.ndarray, speed: float) -> np.ndarray:
    """Return the positive integer duration of each token, (tokens,). A pause follows every punctuation mark."""
    pause_frames = [_get_pause_frames(word.boundary) for word in utterance.words if word.boundary]
    pause_frames[-1] = TRAILING_PAUSE_FRAMES
    durations = predicted_frames.astype(np.float64)
    durations[tokens.symbol_indexes == PAUSE_INDEX] = [LEADING_PAUSE_FRAMES, *pause_frames]
    # Rounding the boundaries, not the durations, keeps the errors from adding up.
    boundaries = np.rint(np.cumsum(np.maximum(durations / speed, 1)))
    return np.maximum(np.diff(boundaries, prepend=0), 1).astype(int)


def compute_gap_frames(utterance: Utterance, speed: float) -> int:
    """Return the duration of the silence between `utterance` and the next one."""
    pause_frames = (
        PARAGRAPH_PAUSE_FRAMES if utterance.ends_paragraph else _get_pause_frames(utterance.words[-1].boundary)
    )
    return round((pause_frames - TRAILING_PAUSE_FRAMES) / speed)


def _get_pause_frames(boundary: Boundary) -> int:
    return COMMA_PAUSE_FRAMES if boundary == Boundary.COMMA else SENTENCE_PAUSE_FRAMES


def compute_question_weights(utterance: Utterance, durations: np.ndarray) -> np.ndarray:
    """Return (frames,), which rises from 0 to 1 from the last stressed vowel of each question to its last vowel."""
    token_starts = np.cumsum([0, *durations])
    weights = np.zeros(token_starts[-1])
    first_token = 1
    for word in utterance.words:
        next_token = first_token + len(word.phones) + bool(word.boundary)
        if word.boundary == Boundary.QUESTION:
            vowel_tokens = [first_token + index for index, phone in enumerate(word.phones) if is_vowel(phone)]
            stressed_tokens = [first_token + index for index, phone in enumerate(word.phones) if phone.endswith("1")]
            rise_end = token_starts[max(vowel_tokens, default=first_token) + 1]
            rise_start = min(token_starts[max(stressed_tokens, default=first_token)], rise_end - MIN_RISE_FRAMES)
            frames = np.arange(max(0, rise_start), token_starts[next_token])
            weights[frames] = np.minimum((frames - rise_start) / (rise_end - rise_start), 1)
        first_token = next_token
    return weights
