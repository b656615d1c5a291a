"""Synthetic singing with known content: speech whose vowels are held on notes and resynthesized by the base Net2."""

from dataclasses import replace

import numpy as np
import soxr

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.dsp.levels import REFERENCE_SPEECH_RMS
from ppgvc.dsp.runs import find_runs
from ppgvc.networks.architecture import get_net2_grid
from ppgvc.pipeline.frames import AcousticFrames
from ppgvc.pipeline.models import VoiceModels
from ppgvc.pipeline.synthesis import SynthesisStream
from ppgvc.storage.archive import NetworkSet
from ppgvc.storage.metadata import F0_TRACKER, NET1
from ppgvc.storage.registry import load_shipped_base, load_shipped_network
from ppgvc.training.data.crops import interpolate_frames
from ppgvc.training.data.music import convert_degrees_to_semitones
from ppgvc.voices.adaptation import adapt_weights_to_speaker

SUNG_PHONES = ("aa", "ae", "ah", "ao", "aw", "ax", "axr", "ay", "eh", "er", "ey", "ih", "iy", "ow", "oy", "uh", "uw")
SINGER_F0_HZ = (100, 125, 170, 210, 250)  # each selects a blend of the base's speakers
MELODY_CENTER_RANGE_HZ = (95, 700)
HOLD_RANGE_SECONDS = (0.15, 5)
MIN_VOWEL_FRAMES = 5
GLIDE_FRAMES = 9
MAX_VIBRATO_SEMITONES = 0.9
MAX_LOG_FORMANT_SHIFT = 0.12
EMBEDDING_DRIFT = 0.15
DRIFT_FRAMES = 40


class SingingSynthesizer:
    """Holds no state between calls, so threads may share it."""

    def __init__(self) -> None:
        net1 = load_shipped_network(NET1)
        tracker = load_shipped_network(F0_TRACKER)
        base = load_shipped_base()
        self._grid = get_net2_grid(base.settings.net2, net1)
        self._is_sung_phone = np.isin(net1.metadata.phones, SUNG_PHONES)
        self._singers = []
        for f0_hz in SINGER_F0_HZ:
            arrays = adapt_weights_to_speaker(base, net1, self._grid, np.log2(f0_hz), np.zeros(self._grid.bins))
            net2 = replace(base, arrays=arrays, metadata=replace(base.metadata, mean_f0_hz=f0_hz))
            self._singers.append(VoiceModels(NetworkSet(net1, net2, tracker)))

    def sing(
        self, speech: np.ndarray, duration_seconds: float, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Sing the beginning of 16 kHz `speech`, (samples,), for at most about `duration_seconds`.

        Returns:
            Level-normalized 16 kHz (samples,), and for each of its samples the time in `speech`, in seconds.
        """
        singer = self._singers[rng.integers(len(self._singers))]
        content = singer.content_encoder.encode(speech)
        positions, note_indices = self._hold_vowels(self._is_sung_phone[content.logits.argmax(axis=1)], rng)
        frame_count = min(len(positions), round(duration_seconds * 1000 / self._grid.hop_ms))
        positions = positions[:frame_count]
        embedding = interpolate_frames(content.embedding, positions)
        embedding += EMBEDDING_DRIFT * _sample_drift(frame_count, embedding.shape[1], rng)
        log2_f0 = self._sample_melody(note_indices[:frame_count], rng)
        audio = SynthesisStream(singer).push(AcousticFrames(embedding, log2_f0, np.ones(frame_count, np.float32)))

        # Resampling moves the formants, which gives more timbres than the base has.
        speed = np.exp(rng.uniform(-MAX_LOG_FORMANT_SHIFT, MAX_LOG_FORMANT_SHIFT))
        audio = soxr.resample(audio, speed * self._grid.rate, ANALYSIS_SAMPLE_RATE)
        sung_positions = np.arange(len(audio)) * speed * 1000 / (ANALYSIS_SAMPLE_RATE * self._grid.hop_ms)
        times_seconds = np.interp(sung_positions, np.arange(frame_count), positions) * self._grid.hop_ms / 1000
        return audio * np.float32(REFERENCE_SPEECH_RMS / (audio.std() + 1e-9)), times_seconds

    def _hold_vowels(self, is_vowel: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Stretch the middle of each vowel. Return each output frame's fractional source frame and its note's index."""
        durations = np.ones(len(is_vowel))
        starts_note = np.zeros(len(is_vowel), int)
        for start, stop in find_runs(is_vowel):
            if stop - start >= MIN_VOWEL_FRAMES:
                hold_seconds = np.exp(rng.uniform(*np.log(HOLD_RANGE_SECONDS)))
                durations[(start + stop) // 2 - 1 : (start + stop) // 2 + 1] += 500 * hold_seconds / self._grid.hop_ms
                starts_note[start] = 1
        onsets = np.cumsum(durations) - durations
        positions = np.interp(np.arange(round(durations.sum())), onsets, np.arange(len(onsets)))
        return positions, np.cumsum(starts_note)[positions.astype(int)]

    def _sample_melody(self, note_indices: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return log2 F0 for each frame: random notes of a scale, with glides, vibrato and drift."""
        notes = convert_degrees_to_semitones(rng.integers(-3, 4, note_indices[-1] + 1))
        padded = np.pad(notes[note_indices], GLIDE_FRAMES // 2, "edge")
        semitones = np.convolve(padded, np.full(GLIDE_FRAMES, 1 / GLIDE_FRAMES), "valid")
        times_seconds = np.arange(len(semitones)) * self._grid.hop_ms / 1000
        vibrato_semitones = max(0, rng.uniform(-0.3, 1)) * MAX_VIBRATO_SEMITONES
        semitones += vibrato_semitones * np.sin(2 * np.pi * rng.uniform(4.5, 7) * times_seconds)
        semitones += rng.uniform(0, 0.2) * _sample_drift(len(semitones), 1, rng)[:, 0]
        return rng.uniform(*np.log2(MELODY_CENTER_RANGE_HZ)) + semitones / 12


def _sample_drift(frame_count: int, channel_count: int, rng: np.random.Generator) -> np.ndarray:
    """Return slowly varying noise of about unit variance, (frame_count, channel_count)."""
    knots = rng.standard_normal((frame_count // DRIFT_FRAMES + 2, channel_count))
    return interpolate_frames(knots, np.arange(frame_count) / DRIFT_FRAMES)
