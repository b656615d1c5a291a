"""Energy-based voice activity detection (VAD), and segmentation of a recording at its pauses.

The input is the power of consecutive, non-overlapping energy frames.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ppgvc.dsp.runs import find_runs

# Energy frames per second. One is a whole number of samples and of hops at every rate and hop of the networks.
ENERGY_FRAME_RATE = 100
MIN_POWER = 1e-14  # Added to a power so that ratios and logarithms stay finite.

MARGIN_FRAMES = 30  # The length of pause that a segment keeps on each side of its speech.
MAX_SEGMENT_FRAMES = 10 * ENERGY_FRAME_RATE
MIN_REMAINDER_FRAMES = 2 * ENERGY_FRAME_RATE  # Splitting a long segment leaves at least this much after the split.
SPLIT_WINDOW_FRAMES = 10
MIN_SPEECH_FRAMES = 10
MAX_SEGMENT_GAIN_DB = 25  # A segment that would need more gain is treated as breath or noise.


class SpeechSegment(NamedTuple):
    """A range of energy frames, and the linear gain that brings its speech to the level of the whole recording."""

    start_frame: int
    stop_frame: int
    gain: float


def compute_speech_power(frame_powers: np.ndarray) -> float:
    """Return the mean of those `frame_powers`, (frames,), that are at most 20 dB below the overall mean."""
    is_active = frame_powers >= frame_powers.mean() / 100
    return float(frame_powers[is_active].mean()) + MIN_POWER


def detect_speech_frames(frame_powers: np.ndarray) -> np.ndarray:
    """Return a boolean mask, (frames,), of the `frame_powers`, (frames,), that are 10 dB above the noise floor.

    The noise floor is the 10th percentile. The threshold is clamped to between 15 and 40 dB below the speech power.
    """
    speech_power = compute_speech_power(frame_powers)
    noise_floor = np.percentile(frame_powers, 10)
    threshold = np.clip(10 * noise_floor, speech_power * 1e-4, speech_power * 10**-1.5)
    return frame_powers > threshold


def find_speech_segments(frame_powers: np.ndarray) -> list[SpeechSegment]:
    """Split a recording at its pauses.

    Args:
        frame_powers: (frames,) linear power at `ENERGY_FRAME_RATE`.

    Returns:
        Disjoint segments in time order, each at most `MAX_SEGMENT_FRAMES` long.
    """
    is_speech = detect_speech_frames(frame_powers)
    recording_power = compute_speech_power(frame_powers)
    max_gain = 10 ** (MAX_SEGMENT_GAIN_DB / 20)
    segments = []
    for region_start, region_stop in _find_speech_regions(is_speech):
        for start, stop in _split_long_region(frame_powers, region_start, region_stop):
            gain = float(np.sqrt(recording_power / compute_speech_power(frame_powers[start:stop])))
            if is_speech[start:stop].sum() >= MIN_SPEECH_FRAMES and gain < max_gain:
                segments.append(SpeechSegment(start, stop, gain))
    return segments


def _find_speech_regions(is_speech: np.ndarray) -> list[list[int]]:
    """Dilate the mask by `MARGIN_FRAMES`, and return the start and stop frame of each run of true values."""
    kernel = np.ones(2 * MARGIN_FRAMES + 1, bool)
    dilated = np.convolve(is_speech, kernel)[MARGIN_FRAMES:-MARGIN_FRAMES]
    return find_runs(dilated).tolist()


def _split_long_region(frame_powers: np.ndarray, start: int, stop: int) -> Iterator[tuple[int, int]]:
    """Yield ranges of at most `MAX_SEGMENT_FRAMES`, split at the center of the window with the lowest power."""
    while stop - start > MAX_SEGMENT_FRAMES:
        search_start = start + MAX_SEGMENT_FRAMES // 2
        search_stop = min(start + MAX_SEGMENT_FRAMES, stop - MIN_REMAINDER_FRAMES)
        window_powers = np.convolve(frame_powers[search_start:search_stop], np.ones(SPLIT_WINDOW_FRAMES), "valid")
        split_frame = search_start + SPLIT_WINDOW_FRAMES // 2 + int(window_powers.argmin())
        yield start, split_frame
        start = split_frame
    yield start, stop
