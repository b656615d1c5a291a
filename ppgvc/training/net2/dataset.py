"""Net2's training data: clips of the target speakers, and optionally of other speakers to convert."""

import logging
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ppgvc.config.resources import resolve_data_path
from ppgvc.config.schema import Settings
from ppgvc.corpora.clips import Clip, split_clips
from ppgvc.corpora.discovery import compute_corpus_digest, infer_speakers
from ppgvc.corpora.splits import subsample_evenly
from ppgvc.corpora.validation import CorpusReport, load_usable_corpus
from ppgvc.dsp.stft import compute_log_magnitude
from ppgvc.errors import InputError
from ppgvc.networks.architecture import define_net2
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.pipeline.f0_statistics import MIN_VOICED_FRAMES, F0Range, compute_f0_range
from ppgvc.pipeline.f0_tracker import F0Tracker
from ppgvc.storage.archive import StoredNetwork
from ppgvc.storage.metadata import Net1Metadata, TrackerMetadata
from ppgvc.system.thread_pool import map_on_threads
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import DatasetSpec, Example, TensorSpec
from ppgvc.training.net2.examples import ExampleBuilder
from ppgvc.training.net2.features import NO_AUGMENTATION, ClipFeatureExtractor
from ppgvc.training.net2.fields import add_source_prefix
from ppgvc.training.net2.frame_matching import shift_to_matches
from ppgvc.training.net2.variants import SynthesisVariant

logger = logging.getLogger(__name__)

CLEAN_TARGET_PROBABILITY = 0.4
CLEAN_SOURCE_PROBABILITY = 0.6
# Each clip gets enough cached augmentations for the corpus to reach this duration, within the range below.
AUGMENTED_CORPUS_MINUTES = 600
AUGMENTATION_COUNT_RANGE = (2, 8)
# The F0 ranges and the mean spectrum are estimated from a subset of the clips.
STATISTICS_CLIP_COUNT = 200
MIN_STATISTICS_CLIPS_PER_SPEAKER = 12
MATCHING_CLIP_COUNT = 12  # of the speaker whose frames give `matched_inputs`


class Net2Dataset:
    """The clips of `corpus`, which is `train2.data`. `net2.fields` describes an example.

    Net1 and the F0 tracker are frozen, so they run in the producer threads and their outputs are cached.

    Attributes:
        speaker_f0_ranges: The F0 range of each speaker, sorted by name. Without `train2.many_speakers`, there is one
            speaker, whose name is empty.
        f0_range: The mean of those ranges.
    """

    def __init__(
        self,
        settings: Settings,
        corpus: CorpusReport,
        net1: StoredNetwork[Net1Metadata],
        f0_tracker: StoredNetwork[TrackerMetadata],
        variant: SynthesisVariant,
    ) -> None:
        self._settings = settings
        self._variant = variant
        self._input_size = define_net2(settings.net2, net1).input_size
        self._frame_count = round(settings.train2.crop_seconds * 1000 / variant.grid.hop_ms)
        self._extractor = ClipFeatureExtractor(settings, ContentEncoder(net1), F0Tracker(f0_tracker))
        self._example_builder = ExampleBuilder(settings, self._extractor, variant, self._frame_count)

        files = list(corpus.valid_files)
        self.corpus_digest = compute_corpus_digest(files)
        self.speech_minutes = corpus.speech_seconds / 60
        augmentation_count = AUGMENTED_CORPUS_MINUTES // self.speech_minutes
        self._augmentation_count = int(np.clip(augmentation_count, *AUGMENTATION_COUNT_RANGE))
        self.split = split_clips(files, settings, target_sample_rate=variant.grid.rate)
        if not self.split.train:
            raise InputError(f"{settings.train2.data}: contains no speech outside its test set")

        train_files = sorted({clip.path for clip in self.split.train})
        is_multi_speaker = settings.train2.many_speakers
        self._speaker_by_path = infer_speakers(train_files) if is_multi_speaker else dict.fromkeys(train_files, "")
        self.speaker_f0_ranges = self._measure_f0_ranges()
        self._speaker_indices = {speaker: index for index, speaker in enumerate(self.speaker_f0_ranges)}
        voiced_clips = [clip for clip in self.split.train if self._speaker_by_path[clip.path] in self._speaker_indices]
        self.split = self.split._replace(train=voiced_clips)
        self.f0_range = F0Range(*np.mean(list(self.speaker_f0_ranges.values()), axis=0).tolist())
        self._clips_by_session: dict[tuple[str, Path], list[Clip]] = defaultdict(list)
        for clip in self.split.train:
            self._clips_by_session[self._get_session(clip)].append(clip)
        self._source_clips = _load_source_clips(settings)
        self._log_summary()

    def get_spec(self, shard: slice) -> DatasetSpec[Clip]:
        """Return the examples of `shard` of the training clips."""
        clips = self.split.train[shard]
        clip_fields = {
            "inputs": TensorSpec(tf.float32, (self._frame_count, self._input_size)),
            "mask": TensorSpec(tf.float32, (self._frame_count,)),
            **self._variant.get_target_specs(self._frame_count),
        }
        fields = {"speaker": TensorSpec(tf.int32, (1,)), **clip_fields}
        if self._source_clips:
            fields |= add_source_prefix(clip_fields)
        durations_seconds = [clip.duration_seconds for clip in clips]
        if (crop_count := self._settings.train2.cloning_crops) == 1:
            return DatasetSpec(clips, durations_seconds, self.make_example, fields)
        fields["matched_inputs"] = fields["inputs"]
        stacked_fields = {name: TensorSpec(spec.dtype, (crop_count, *spec.shape)) for name, spec in fields.items()}
        return DatasetSpec(
            clips, durations_seconds, partial(self._make_stacked_example, stacked_fields), stacked_fields
        )

    def make_example(self, clip: Clip, rng: np.random.Generator) -> Example:
        """Return the fields of a random crop of `clip`, and of a random source clip if there are any."""
        speaker = self._speaker_by_path[clip.path]
        f0_range = self.speaker_f0_ranges[speaker]
        augmentation_index = NO_AUGMENTATION
        if self._settings.train2.augment and rng.random() > CLEAN_TARGET_PROBABILITY:
            augmentation_index = int(rng.integers(self._augmentation_count)) + 1
        example = {
            "speaker": np.array([self._speaker_indices[speaker]]),
            **self._example_builder.make_reconstruction_example(clip, f0_range, rng, augmentation_index),
        }
        if self._source_clips:
            example |= add_source_prefix(self._make_source_example(f0_range, rng))
        return example

    def compute_mean_log_magnitude(self) -> np.ndarray:
        """Return the mean log-magnitude spectrum of the training clips, (bins,)."""
        grid = self._variant.grid
        clips = subsample_evenly(self.split.train, STATISTICS_CLIP_COUNT)
        recordings = (clip.load_audio(self._settings, grid.rate, full_precision=True) for clip in clips)
        spectra = [compute_log_magnitude(audio, grid).mean(axis=0) for audio in recordings]
        return np.average(spectra, axis=0, weights=[clip.duration_seconds for clip in clips])

    def _get_session(self, clip: Clip) -> tuple[str, Path]:
        """Return the speaker and the directory of `clip`. Clips with the same ones are taken to share a microphone."""
        return self._speaker_by_path[clip.path], clip.path.parent

    def _make_stacked_example(self, fields: dict[str, TensorSpec], clip: Clip, rng: np.random.Generator) -> Example:
        """Return `fields` for `train2.cloning_crops` crops of the session of `clip`, from different clips if it can."""
        session_clips = self._clips_by_session[self._get_session(clip)]
        example = {
            name: np.zeros(tf.TensorShape(spec.shape), spec.dtype.as_numpy_dtype) for name, spec in fields.items()
        }
        clip_indices = np.resize(rng.permutation(len(session_clips)), self._settings.train2.cloning_crops)
        candidates = self._sample_session_embeddings(rng)
        for crop_index, clip_index in enumerate(clip_indices):
            crop = self.make_example(session_clips[clip_index], rng)
            embedding, f0_channel = np.split(crop["inputs"], [-1], axis=1)
            matched_inputs = np.hstack([shift_to_matches(embedding, candidates), f0_channel])
            for name, values in {**crop, "matched_inputs": matched_inputs}.items():
                example[name][crop_index, : len(values)] = values
        return example

    def _sample_session_embeddings(self, rng: np.random.Generator) -> np.ndarray:
        """Return the embeddings of some clips of a random session, (frames, embedding size)."""
        clips = self._clips_by_session[self._get_session(self.split.train[rng.integers(len(self.split.train))])]
        indices = rng.permutation(len(clips))[:MATCHING_CLIP_COUNT]
        return np.concatenate([self._extractor.load_content(clips[index]) for index in indices], dtype=np.float32)

    def _make_source_example(self, target_f0_range: F0Range, rng: np.random.Generator) -> Example:
        clip = self._source_clips[rng.integers(len(self._source_clips))]
        is_augmented = self._settings.train2.augment and rng.random() > CLEAN_SOURCE_PROBABILITY
        augmentation_index = 1 if is_augmented else NO_AUGMENTATION
        return self._example_builder.make_conversion_example(clip, target_f0_range, rng, augmentation_index)

    def _measure_f0_ranges(self) -> dict[str, F0Range]:
        """Leave out the speakers with under MIN_VOICED_FRAMES, or raise InputError if that is all of them."""
        clips_by_speaker: dict[str, list[Clip]] = defaultdict(list)
        for clip in self.split.train:
            clips_by_speaker[self._speaker_by_path[clip.path]].append(clip)
        max_clip_count = max(MIN_STATISTICS_CLIPS_PER_SPEAKER, STATISTICS_CLIP_COUNT // len(clips_by_speaker))
        f0_ranges = {}
        for speaker, clips in sorted(clips_by_speaker.items()):
            voiced_log2_f0 = self._track_voiced_f0(subsample_evenly(clips, max_clip_count))
            reason = f"{len(voiced_log2_f0)} voiced frames; at least {MIN_VOICED_FRAMES} are required"
            if len(voiced_log2_f0) >= MIN_VOICED_FRAMES:
                f0_ranges[speaker] = compute_f0_range(voiced_log2_f0)
            elif speaker:
                logger.warning("Skipping speaker '%s' (%s).", speaker, reason)
        if not f0_ranges:
            raise InputError(f"{self._settings.train2.data}: contains no voiced speech ({reason})")
        return f0_ranges

    def _track_voiced_f0(self, clips: list[Clip]) -> np.ndarray:
        """Return the log2 F0 of all voiced frames of `clips`, (frames,)."""
        tracks = map_on_threads(self._extractor.load_f0_track, clips, self._settings.threads, "Tracking F0")
        return np.concatenate([track.log2_f0[track.is_voiced] for track in tracks])

    def _log_summary(self) -> None:
        if self._settings.train2.many_speakers:
            subject = f"{len(self.speaker_f0_ranges)} speakers"
        else:
            subject = f"a voice with a mean F0 of {2**self.f0_range.mean_log2_f0:.0f} Hz"
        logger.info(
            "Training %s at %d kHz on %d clips, with %d held out.",
            subject,
            self._variant.grid.rate // 1000,
            len(self.split.train),
            len(self.split.test),
        )


def _load_source_clips(settings: Settings) -> list[Clip]:
    """Return the training clips of `train2.sources`, for cross-speaker training."""
    data_path = settings.train2.sources
    if not data_path:
        return []
    if not resolve_data_path(data_path).exists():
        raise InputError(f"{data_path}: no such corpus, which train2.sources names")
    files = list(load_usable_corpus(data_path, settings, labeled=False).valid_files)
    source_settings = replace(settings, train2=replace(settings.train2, data=data_path))
    clips = split_clips(files, source_settings).train
    if not clips:
        raise InputError(f"{data_path}: contains no speech outside its test set")
    return clips
