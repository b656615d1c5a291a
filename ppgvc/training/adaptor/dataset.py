"""The adaptor's examples: Whisper's features of degraded audio, with Net1's embedding of the clean audio."""

import logging
import zlib
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, Settings
from ppgvc.corpora.cache import load_or_compute_array
from ppgvc.corpora.discovery import compute_corpus_digest, find_label_file
from ppgvc.corpora.labels import UNLABELED_INDEX, load_labels
from ppgvc.corpora.recordings import load_normalized_audio
from ppgvc.corpora.splits import split_files, subsample_evenly
from ppgvc.corpora.validation import load_usable_corpus
from ppgvc.errors import InputError
from ppgvc.networks.architecture import WHISPER_FEATURE_SIZE, WHISPER_STEP_MS
from ppgvc.networks.whisper_store import ENCODER_FILE_NAME
from ppgvc.pipeline.content_encoder import Content, ContentEncoder
from ppgvc.pipeline.whisper_features import MAX_WINDOW_STEPS, STEP_SAMPLES, load_whisper_encoder
from ppgvc.text.phones import SILENCE_INDEX
from ppgvc.training.adaptor.speaker_normalization import compute_phone_means, normalize_speaker
from ppgvc.training.backend import tf
from ppgvc.training.data.content_augmentation import ContentAugmenter, compute_silence_embedding
from ppgvc.training.data.crops import interpolate_frames, sample_crop_start
from ppgvc.training.data.queues import DatasetSpec, Example, TensorSpec

logger = logging.getLogger(__name__)

MAX_WINDOW_SAMPLES = MAX_WINDOW_STEPS * STEP_SAMPLES
MAX_PAUSE_SECONDS = 3
# The weight of the embedding in a labeled frame, where Net1 gives the label no probability. It rises to 1 with that.
MIN_EMBEDDING_WEIGHT = 0.15
AGREEMENT_FRAMES = 5
STATISTICS_EXCERPT_COUNT = 120  # They give the mean embeddings of silence and of each phone.


class Excerpt(NamedTuple):
    """One window of a recording. Its position and its degradation are random but fixed, so that it can be cached."""

    path: Path
    window_index: int
    duration_seconds: float

    def __str__(self) -> str:
        return str(self.path)


class AdaptorDataset:
    """The corpus `train_adaptor.data`. Recordings with label files also teach their phones.

    Whisper costs as much as a training step on the same audio, so each excerpt is encoded at its first use and cached.
    """

    def __init__(self, settings: Settings, net1: ContentEncoder) -> None:
        self._settings = settings
        self._training = settings.train_adaptor
        self._net1 = net1
        self._whisper = load_whisper_encoder()
        self._augmenter = ContentAugmenter(settings, self._training.noise, MAX_PAUSE_SECONDS)
        self._frames_per_step = WHISPER_STEP_MS // net1.features.hop_ms
        self._embedding_size = net1.stored.settings.net1.code
        self._crop_steps = round(self._training.crop_seconds * 1000 / WHISPER_STEP_MS)

        corpus = load_usable_corpus(self._training.data, settings, labeled=False)
        self._statistics = corpus.valid_files
        self.corpus_digest = compute_corpus_digest(list(corpus.valid_files))
        split = split_files(list(corpus.valid_files), self._training, settings.seed, by_speaker=False)
        if not split.train:
            raise InputError(f"{self._training.data}: every file is in a test directory")
        self.train_excerpts = self._list_excerpts(split.train)
        self.test_excerpts = self._list_excerpts(split.test)
        logger.info("Training on %d files, with %d held out.", len(split.train), len(split.test))

    def get_spec(self, shard: slice) -> DatasetSpec[Excerpt]:
        excerpts = self.train_excerpts[shard]
        frame_count = self._crop_steps * self._frames_per_step
        fields = {
            "features": TensorSpec(tf.float16, (self._crop_steps, WHISPER_FEATURE_SIZE)),
            "embedding": TensorSpec(tf.float32, (frame_count, self._embedding_size)),
            "embedding_weight": TensorSpec(tf.float32, (frame_count,)),
            "phone": TensorSpec(tf.int32, (frame_count,)),
            "phone_weight": TensorSpec(tf.float32, (frame_count,)),
        }
        return DatasetSpec(excerpts, [excerpt.duration_seconds for excerpt in excerpts], self.make_example, fields)

    def make_example(self, excerpt: Excerpt, rng: np.random.Generator | None = None) -> Example:
        """Return the fields of a random crop of `excerpt`, or without `rng` of all of it."""
        training = self._training
        label_path = find_label_file(excerpt.path)
        label_version = label_path and label_path.stat().st_mtime_ns
        augmentation = (training.augment, self._augmenter.noise_digest, self._settings.seed)
        cache_key = (
            "adaptor",
            excerpt.window_index,
            ENCODER_FILE_NAME,
            self._net1.stored.digest,
            label_version,
            training.normalize_speakers,
            augmentation,
        )
        steps = load_or_compute_array(self._settings, excerpt.path, cache_key, lambda: self._compute_steps(excerpt))
        if rng:
            start = sample_crop_start(len(steps), self._crop_steps, rng)
            steps = steps[start : start + self._crop_steps]
        frames = steps[:, WHISPER_FEATURE_SIZE:].reshape(len(steps) * self._frames_per_step, -1)
        embedding_weight, phone = frames[:, self._embedding_size :].T
        return {
            "features": steps[:, :WHISPER_FEATURE_SIZE],
            "embedding": frames[:, : self._embedding_size],
            "embedding_weight": embedding_weight,
            "phone": np.maximum(phone, 0),
            "phone_weight": phone != UNLABELED_INDEX,
        }

    def _list_excerpts(self, files: list[Path]) -> list[Excerpt]:
        window_seconds = MAX_WINDOW_SAMPLES / ANALYSIS_SAMPLE_RATE
        excerpts = []
        for path in files:
            duration_seconds = self._statistics[path].duration_seconds
            count = max(1, round(duration_seconds / window_seconds))
            excerpts += [Excerpt(path, index, min(duration_seconds, window_seconds)) for index in range(count)]
        return excerpts

    def _compute_steps(self, excerpt: Excerpt) -> np.ndarray:
        """Return float16 (steps, values): Whisper's features, then the targets of each of the step's frames."""
        recording = load_normalized_audio(self._settings, excerpt.path)
        name_hash = zlib.crc32(bytes(Path(excerpt.path.name)))
        rng = np.random.default_rng([self._settings.seed, name_hash, len(recording), excerpt.window_index])
        start = min(excerpt.window_index * MAX_WINDOW_SAMPLES, max(0, len(recording) - MAX_WINDOW_SAMPLES))
        speech = np.array(recording[start : start + MAX_WINDOW_SAMPLES], np.float32)
        targets = self._compute_targets(excerpt.path, speech, start / ANALYSIS_SAMPLE_RATE)
        audio = speech
        times_seconds = np.arange(len(speech)) / ANALYSIS_SAMPLE_RATE
        if self._training.augment:
            audio, times_seconds = self._augmenter.augment_speech(speech, rng)
        features = self._whisper.encode_window(audio[:MAX_WINDOW_SAMPLES])

        frame_samples = np.arange(len(features) * self._frames_per_step) * self._net1.features.hop
        frame_times_seconds = times_seconds[np.minimum(frame_samples, len(audio) - 1)]
        positions = frame_times_seconds * 1000 / self._net1.features.hop_ms
        frames = interpolate_frames(targets, positions)
        frames[:, -1] = interpolate_frames(targets[:, -1:], np.rint(positions))[:, 0]
        frames[frame_times_seconds < 0] = self._silence_targets
        return np.hstack([features, frames.reshape(len(features), -1)]).astype(np.float16)

    def _compute_targets(self, path: Path, speech: np.ndarray, start_seconds: float) -> np.ndarray:
        """Return (frames, embedding size + 2): Net1's embedding, its weight, and the phone index."""
        content = self._net1.encode(speech)
        frame_indices = np.arange(len(content.embedding))
        phones = np.full(len(frame_indices), UNLABELED_INDEX)
        if find_label_file(path):
            statistics = self._statistics[path]
            sample_rate = int(statistics.original_sample_rate)
            labels = load_labels(path, statistics.duration_seconds, self._net1.phones, sample_rate)
            phones = labels.get_phones(start_seconds + frame_indices * self._net1.features.hop_ms / 1000)
        agreement = np.where(phones == UNLABELED_INDEX, 1, content.posteriors[frame_indices, phones])
        padded_agreement = np.pad(agreement, AGREEMENT_FRAMES // 2, "edge")
        local_agreement = np.lib.stride_tricks.sliding_window_view(padded_agreement, AGREEMENT_FRAMES).max(axis=1)
        weights = MIN_EMBEDDING_WEIGHT + (1 - MIN_EMBEDDING_WEIGHT) * local_agreement
        embedding = content.embedding
        if self._training.normalize_speakers:
            embedding = normalize_speaker(content, self._phone_means)
        return np.column_stack([embedding, weights, phones])

    @cached_property
    def _silence_targets(self) -> np.ndarray:
        """The targets of a frame without speech: Net1's mean embedding in the pauses of some recordings."""
        return np.append(compute_silence_embedding(self._statistics_contents), (1, SILENCE_INDEX))

    @cached_property
    def _phone_means(self) -> np.ndarray:
        return compute_phone_means(self._statistics_contents)

    @cached_property
    def _statistics_contents(self) -> list[Content]:
        excerpts = subsample_evenly(self.train_excerpts, STATISTICS_EXCERPT_COUNT)
        recordings = (load_normalized_audio(self._settings, excerpt.path) for excerpt in excerpts)
        return [self._net1.encode(np.array(audio[:MAX_WINDOW_SAMPLES], np.float32)) for audio in recordings]
