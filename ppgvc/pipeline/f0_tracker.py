"""The F0 tracker: a small causal network on the spectrum below 4 kHz."""

from typing import NamedTuple

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.dsp.framing import Framer, make_hann_window
from ppgvc.dsp.stft import WindowedFft
from ppgvc.networks.architecture import F0_CLASS_COUNT, F0_HOP_MS, F0_INPUT_BIN_COUNT, define_f0_tracker
from ppgvc.networks.session import NetworkStream, OnnxNetwork
from ppgvc.storage.archive import StoredNetwork
from ppgvc.storage.metadata import TrackerMetadata

F0_HOP_SAMPLES = ANALYSIS_SAMPLE_RATE * F0_HOP_MS // 1000
WINDOW_SAMPLES = 768
N_FFT = 1024
# A frame ends where the 25 ms MFCC frame does, so the longer window adds no latency.
RIGHT_CONTEXT_SAMPLES = 200
LOWEST_CLASS_HZ = 45.0
CLASSES_PER_OCTAVE = 36  # the highest class is at 1,120 Hz
DECODING_RADIUS = 3  # in classes
VOICING_THRESHOLD = 0.5

CLASS_INDICES = np.arange(F0_CLASS_COUNT + 1)
CENTER_INDICES = np.clip(CLASS_INDICES, DECODING_RADIUS, F0_CLASS_COUNT - 1 - DECODING_RADIUS)
# Row i selects the classes around a peak at class i.
DECODING_MASKS = (np.abs(CLASS_INDICES - CENTER_INDICES[:, None]) <= DECODING_RADIUS).astype(np.float32)
CLASS_LOG2_F0 = np.log2(LOWEST_CLASS_HZ) + CLASS_INDICES / CLASSES_PER_OCTAVE
DECODING_WEIGHTS = np.stack([np.ones_like(CLASS_LOG2_F0), CLASS_LOG2_F0])


class F0Track(NamedTuple):
    """The tracker's estimate for each frame."""

    log2_f0: np.ndarray  # (frames,), log2 of hertz
    confidence: np.ndarray  # (frames,), the probability that the frame is voiced at that F0

    @property
    def is_voiced(self) -> np.ndarray:
        return self.confidence > VOICING_THRESHOLD


def convert_to_class_position(log2_f0: np.ndarray) -> np.ndarray:
    """Return the fractional index of the tracker's class for each F0."""
    return (log2_f0 - np.log2(LOWEST_CLASS_HZ)) * CLASSES_PER_OCTAVE


def decode_f0(logits: np.ndarray) -> F0Track:
    """Take the mean and the probability mass of the classes around the most likely one.

    Args:
        logits: (frames, F0_CLASS_COUNT + 1). The last class is "unvoiced".
    """
    odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -60))
    local_odds = odds * DECODING_MASKS.take(odds[:, :F0_CLASS_COUNT].argmax(axis=1), axis=0)
    local_mass, log2_f0_sum = DECODING_WEIGHTS.dot(local_odds.T)
    return F0Track(log2_f0_sum / local_mass, local_mass / odds.sum(axis=1))


class TrackerInputExtractor:
    """16 kHz samples to square-root magnitudes below 4 kHz, normalized per frame."""

    def __init__(self) -> None:
        framer = Framer(WINDOW_SAMPLES, F0_HOP_SAMPLES, WINDOW_SAMPLES - RIGHT_CONTEXT_SAMPLES)
        self._fft = WindowedFft(framer, make_hann_window(WINDOW_SAMPLES), N_FFT, removes_dc=True)
        self._mean_weights = np.full((F0_INPUT_BIN_COUNT, 1), 1 / F0_INPUT_BIN_COUNT, np.float32)

    def push(self, audio: np.ndarray) -> np.ndarray:
        """Take (samples,), and return (frames, F0_INPUT_BIN_COUNT)."""
        magnitudes = np.abs(self._fft.push(audio)[:, 1 : F0_INPUT_BIN_COUNT + 1])
        np.sqrt(magnitudes, out=magnitudes)
        magnitudes += 1e-3
        magnitudes /= magnitudes.dot(self._mean_weights)
        magnitudes -= 1
        return magnitudes


def compute_tracker_input(audio: np.ndarray) -> np.ndarray:
    """Return the network's input for a whole 16 kHz signal: (1 + samples // F0_HOP_SAMPLES, F0_INPUT_BIN_COUNT)."""
    return TrackerInputExtractor().push(np.pad(audio, (0, RIGHT_CONTEXT_SAMPLES)))


class F0Tracker:
    """A trained tracker."""

    def __init__(self, stored: StoredNetwork[TrackerMetadata], use_int8: bool = False) -> None:
        self.stored = stored
        self.network = OnnxNetwork(define_f0_tracker(stored.settings), stored.arrays, use_int8)

    def track(self, audio: np.ndarray) -> F0Track:
        """Track a whole 16 kHz signal, (samples,), in 1 + samples // F0_HOP_SAMPLES frames."""
        (logits,) = self.network.run(compute_tracker_input(audio))
        return decode_f0(logits)


class F0Stream:
    """Tracks a 16 kHz signal that arrives in blocks."""

    def __init__(self, tracker: F0Tracker) -> None:
        self._input_extractor = TrackerInputExtractor()
        self._network = NetworkStream(tracker.network)

    def push(self, audio: np.ndarray) -> F0Track:
        (logits,) = self._network.push(self._input_extractor.push(audio))
        return decode_f0(logits)
