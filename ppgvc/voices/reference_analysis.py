"""The embedding, F0 and Net2 activations of a reference, which the output layer's regression takes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import soxr

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE
from ppgvc.dsp.mfcc import MelExtractor
from ppgvc.dsp.stft import Grid
from ppgvc.errors import InputError
from ppgvc.networks.architecture import DILATIONS, KERNEL_SIZE, Network, define_net2
from ppgvc.networks.numpy_ops import NumpyOps
from ppgvc.pipeline.content_encoder import Content, ContentEncoder, ContentStream, Net1Stream
from ppgvc.pipeline.encoder_selection import open_content_stream, resolve_encoder
from ppgvc.pipeline.f0_mapping import F0GapFiller
from ppgvc.pipeline.f0_tracker import F0Stream, F0Track, F0Tracker
from ppgvc.pipeline.generator import make_net2_input
from ppgvc.pipeline.models import VoiceModels
from ppgvc.storage.archive import Arrays, NetworkSet, StoredNetwork
from ppgvc.storage.metadata import F0_TRACKER, NET1, Net1Metadata, VoiceMetadata
from ppgvc.text.phones import SILENCE_INDEX
from ppgvc.voices.reference import Reference
from ppgvc.voices.spectral_fitting import ReferenceFrames, split_into_blocks

MIN_SPEECH_SECONDS = 3
MAX_GAP_SECONDS = 0.25  # A shorter silence, such as a stop closure, counts as speech.
MIN_VOICED_FRACTION = 0.1  # of the speech; noise and whispering have less
FLUSH_MARGIN_MS = 160  # of silence beyond the networks' lookahead, which covers their windows


class InsufficientSpeechError(InputError):
    """A reference has too little voiced speech to clone."""


class ReferenceAnalysis(NamedTuple):
    """The joined clips of a reference, and their frames."""

    audio: np.ndarray  # (samples,), at the reference's sample rate
    embedding: np.ndarray  # (frames, embedding size)
    pause_posterior: np.ndarray  # (frames,)
    is_speech: np.ndarray  # (frames,)
    track: F0Track
    speech_seconds: float


def analyze_reference(networks: NetworkSet, reference: Reference, grid: Grid, encoder: str) -> ReferenceAnalysis:
    """Analyze `reference`, which is at `grid.rate`, with Whisper if `encoder` names it, and otherwise with Net1.

    Raises:
        InsufficientSpeechError: `reference` holds under MIN_SPEECH_SECONDS of speech, or it is not voiced.
    """
    audio = np.concatenate([np.zeros(grid.window, np.float32), *reference.clips])
    content, track = _analyze_audio(networks, soxr.resample(audio, grid.rate, ANALYSIS_SAMPLE_RATE), encoder)
    pause_posterior = content.posteriors[:, SILENCE_INDEX]
    is_speech = pause_posterior < 0.5
    speech_seconds = _require_speech(is_speech, track, grid.hop_ms / 1000)
    return ReferenceAnalysis(audio, content.embedding, pause_posterior, is_speech, track, speech_seconds)


def compute_reference_frames(
    analysis: ReferenceAnalysis, net2: StoredNetwork[VoiceMetadata], net1: StoredNetwork[Net1Metadata]
) -> ReferenceFrames:
    """Run the float32 `net2` up to its output layer, at the reference's own F0 and with the gain of conversion."""
    shape = net2.settings.net2
    mean_log2_f0 = math.log2(net2.metadata.mean_f0_hz)
    log2_f0 = F0GapFiller(mean_log2_f0).push(analysis.track.log2_f0, analysis.track.confidence)
    inputs = make_net2_input(shape, net2.metadata.embedding_gain * analysis.embedding, log2_f0 - mean_log2_f0)
    hidden = _compute_hidden_layer(define_net2(shape, net1), net2.arrays, inputs)
    return ReferenceFrames(analysis.audio, hidden, np.exp2(log2_f0), analysis.pause_posterior)


def _analyze_audio(networks: NetworkSet, audio: np.ndarray, requested_encoder: str) -> tuple[Content, F0Track]:
    """Analyze 16 kHz (samples,) as conversion does, in 1 + samples // hop frames."""
    if requested_encoder == "whisper":
        models = VoiceModels(networks)
        encoder = models.content_encoder
        stream: ContentStream = open_content_stream(models, resolve_encoder(models, requested_encoder, is_live=False))
    else:
        encoder = ContentEncoder(networks[NET1])
        stream = Net1Stream(encoder, is_live=False)
    lookahead_ms = max(networks[NET1].settings.net1.lookahead_ms, networks[F0_TRACKER].settings.tracker.lookahead_ms)
    padded_audio = np.pad(audio, (0, (lookahead_ms + FLUSH_MARGIN_MS) * ANALYSIS_SAMPLE_RATE // 1000))
    mel_extractor = MelExtractor(encoder.features, encoder.mel_bank)
    f0_stream = F0Stream(F0Tracker(networks[F0_TRACKER]))
    contents = []
    tracks = []
    for block in split_into_blocks(len(padded_audio), encoder.features.hop):
        samples = padded_audio[block]
        contents.append(stream.push(samples, mel_extractor.push(samples), block.stop >= len(padded_audio)))
        tracks.append(f0_stream.push(samples))
    frame_count = 1 + len(audio) // encoder.features.hop
    return Content(*_join_blocks(contents, frame_count)), F0Track(*_join_blocks(tracks, frame_count))


def _join_blocks(blocks: Sequence[tuple[np.ndarray, ...]], frame_count: int) -> list[np.ndarray]:
    return [np.concatenate(arrays)[:frame_count] for arrays in zip(*blocks, strict=True)]


def _require_speech(is_speech: np.ndarray, track: F0Track, hop_seconds: float) -> float:
    """Return the duration in seconds of the frames `is_speech`, (frames,), or raise InsufficientSpeechError."""
    intervals_seconds = hop_seconds * np.diff(np.flatnonzero(is_speech))
    speech_seconds = float(intervals_seconds[intervals_seconds <= MAX_GAP_SECONDS].sum())
    if speech_seconds < MIN_SPEECH_SECONDS:
        raise InsufficientSpeechError(
            f"only {math.floor(10 * speech_seconds) / 10} s of speech; at least {MIN_SPEECH_SECONDS} s are required"
        )
    if track.is_voiced[is_speech].mean() < MIN_VOICED_FRACTION:
        raise InsufficientSpeechError("no voiced speech; a voice cannot be fitted to noise or whispering")
    return speech_seconds


def _compute_hidden_layer(network: Network, arrays: Arrays, inputs: np.ndarray) -> np.ndarray:
    """Take (frames, input_size), and return the input of the output layer, (frames, width)."""
    ops = NumpyOps(arrays)
    inputs = np.pad(inputs, [(0, network.lookahead_frames), (0, 0)])
    max_context_frames = (KERNEL_SIZE - 1) * (1 + network.shape.blocks * max(DILATIONS))
    outputs = []
    for block in split_into_blocks(len(inputs)):
        context_frames = min(block.start, max_context_frames)
        network.build(ops, inputs[block.start - context_frames : block.stop])
        outputs.append(ops.head_input[context_frames:])
    return np.concatenate(outputs)[network.lookahead_frames :]
