"""Net1's training examples: MFCCs with frame-level phone targets and regression targets."""

import logging
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ppgvc.config.schema import Settings
from ppgvc.corpora.cache import load_or_compute_array
from ppgvc.corpora.discovery import compute_corpus_digest, find_label_file
from ppgvc.corpora.labels import PHONE_POSITION_COUNT, UNLABELED_INDEX, Labels, load_labels
from ppgvc.corpora.recordings import load_audio_statistics
from ppgvc.dsp.mfcc import compute_mfccs
from ppgvc.errors import InputError
from ppgvc.storage.archive import StoredNetwork
from ppgvc.storage.metadata import Net1Metadata
from ppgvc.text.phones import SILENCE_INDEX
from ppgvc.training.backend import tf
from ppgvc.training.data.augmentation import compute_warped_mfccs
from ppgvc.training.data.content_augmentation import ContentAugmenter
from ppgvc.training.data.crops import CropSampler
from ppgvc.training.data.queues import DatasetSpec, Example, TensorSpec
from ppgvc.training.mel_filterbank import get_mel_filterbank
from ppgvc.training.net1.corpus import load_net1_corpus, split_net1_corpus
from ppgvc.training.net1.detail import DETAIL_SIZE, load_detail_frames
from ppgvc.training.net1.teacher import Teacher

logger = logging.getLogger(__name__)

SPEED_RANGE = (0.87, 1.15)
MAX_PAUSE_FRACTION = 0.25  # of a crop


class ClassificationTarget(NamedTuple):
    """A per-frame class label. `name` is the name of its batch field, its loss and its head."""

    name: str
    classes_per_phone: int
    weight: float


# Only the phone defines the PPG. The other targets keep the position within a phone and its neighbors in the
# embedding, which Net2 needs for coarticulation.
PHONE_TARGET = ClassificationTarget("phone", 1, 1.0)
CONTEXT_TARGETS = (
    ClassificationTarget("third", PHONE_POSITION_COUNT, 1.0),
    ClassificationTarget("previous", 1, 0.3),
    ClassificationTarget("next", 1, 0.3),
)
CLASSIFICATION_TARGETS = (PHONE_TARGET, *CONTEXT_TARGETS)


def compute_class_indices(labels: Labels, times_seconds: np.ndarray) -> dict[str, np.ndarray]:
    """Return (frames,) indices for each of `CLASSIFICATION_TARGETS`. A negative time is inserted silence."""
    context = labels.get_contexts(times_seconds)
    class_indices = {
        "phone": context.phone,
        "third": context.phone * PHONE_POSITION_COUNT + context.position,
        "previous": context.previous_phone,
        "next": context.next_phone,
    }
    return {name: np.where(times_seconds >= 0, indices, SILENCE_INDEX) for name, indices in class_indices.items()}


class Net1Dataset:
    """The corpus `train1.data`.

    An example has the fields `mfccs`, `frame_mask` (0 in padding), `label_mask` (1 in labeled frames) and one for each
    of `CLASSIFICATION_TARGETS`. It has `detail` and `teacher` if their weights are positive. With `teacher` comes
    `teacher_phone`, the teacher's PPG, which is zero in labeled frames.
    """

    def __init__(self, settings: Settings, teacher_net1: StoredNetwork[Net1Metadata] | None = None) -> None:
        training = settings.train1
        self._settings = settings
        self.augmenter = ContentAugmenter(settings, training.noise, MAX_PAUSE_FRACTION * training.crop_seconds)
        corpus = load_net1_corpus(settings)
        files = list(corpus.valid_files)
        self.phones = corpus.phones
        self.corpus_digest = compute_corpus_digest(files)
        self.split = split_net1_corpus(files, settings)
        if not self.split.train:
            raise InputError(f"{training.data}: every file is in a test directory")
        self.teacher = Teacher(settings, self.split.train, teacher_net1) if training.teacher_weight else None
        self._durations_seconds = [corpus.valid_files[path].duration_seconds for path in self.split.train]
        logger.info("Training on %d files, with %d held out.", len(self.split.train), len(self.split.test))

    def get_spec(self, shard: slice) -> DatasetSpec[Path]:
        """Return the examples of `shard` of the training files."""
        settings = self._settings
        files = self.split.train[shard]
        augment = self.augmenter.augment_speech
        sampler = CropSampler(settings, settings.train1, files, settings.features.hop, SPEED_RANGE, augment)
        frame_count = sampler.frame_count
        fields = {
            "mfccs": TensorSpec(tf.float32, (frame_count, settings.features.n_mfcc)),
            "frame_mask": TensorSpec(tf.float32, (frame_count,)),
            "label_mask": TensorSpec(tf.float32, (frame_count,)),
            **{target.name: TensorSpec(tf.int32, (frame_count,)) for target in CLASSIFICATION_TARGETS},
        }
        if settings.train1.detail_weight:
            fields["detail"] = TensorSpec(tf.float32, (frame_count, DETAIL_SIZE))
        if self.teacher:
            fields["teacher"] = TensorSpec(tf.float32, (frame_count, self.teacher.embedding_size))
            fields["teacher_phone"] = TensorSpec(tf.float32, (frame_count, len(self.teacher.phones)))
        return DatasetSpec(files, self._durations_seconds[shard], partial(self.make_example, sampler), fields)

    def make_example(self, sampler: CropSampler, path: Path, rng: np.random.Generator) -> Example:
        """Return the fields of a random crop of the recording at `path`."""
        crop = sampler.sample_crop(path, rng)
        times_seconds = crop.frame_times_seconds
        example = {"mfccs": self._compute_mfccs(crop.audio, rng), "frame_mask": np.ones(len(times_seconds))}
        if self._settings.train1.detail_weight:
            example["detail"] = load_detail_frames(self._settings, path, times_seconds)
        if self.teacher and not find_label_file(path):
            label_mask = np.zeros(len(times_seconds), bool)
            example |= {target.name: np.zeros_like(label_mask, np.int32) for target in CLASSIFICATION_TARGETS}
        else:
            labels = self._load_labels(path)
            label_mask = (times_seconds < 0) | (labels.get_phones(times_seconds) != UNLABELED_INDEX)
            example |= compute_class_indices(labels, times_seconds)
        if self.teacher:
            targets = self.teacher.load_targets(path, times_seconds)
            example |= {"teacher": targets.embedding, "teacher_phone": targets.posteriors * ~label_mask[:, None]}
        return example | {"label_mask": label_mask}

    def _compute_mfccs(self, audio: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        features = self._settings.features
        if self._settings.train1.augment:
            return compute_warped_mfccs(audio, features, rng, apply_masks=True)
        return compute_mfccs(audio, features, get_mel_filterbank(features.n_mels))

    def _load_labels(self, path: Path) -> Labels:
        """Load a recording's labels through the cache, which stores boundaries and phones as two rows of one array."""

        def compute_rows() -> np.ndarray:
            statistics = load_audio_statistics(self._settings, path)
            labels = load_labels(path, statistics.duration_seconds, self.phones, int(statistics.original_sample_rate))
            return np.stack([labels.boundaries_seconds, np.append(labels.phone_indices, 0)])

        cache_key = ("labels", path.stat().st_mtime_ns, self.phones)
        rows = load_or_compute_array(self._settings, find_label_file(path) or path, cache_key, compute_rows)
        boundaries_seconds, padded_phone_indices = np.array(rows)
        return Labels(boundaries_seconds, padded_phone_indices[:-1].astype(np.int32))
