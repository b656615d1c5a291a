"""The training task of Net1, the phone classifier whose embedding Net2 reads."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ppgvc.config.case import Case
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, Train1
from ppgvc.corpora.discovery import find_label_file
from ppgvc.corpora.recordings import load_normalized_audio
from ppgvc.corpora.splits import subsample_evenly
from ppgvc.dsp.mfcc import compute_mfccs
from ppgvc.errors import InputError
from ppgvc.networks.architecture import define_net1
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.plots.figures import create_ppg_figure
from ppgvc.storage.archive import Arrays, NetworkSet, StoredNetwork
from ppgvc.storage.metadata import NET1, Net1Metadata
from ppgvc.storage.registry import load_named_network
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import Batch, DatasetSpec
from ppgvc.training.engine.initialization import load_pretrained_network
from ppgvc.training.engine.summaries import SummaryWriter
from ppgvc.training.engine.task import (
    DEFAULT_OPTIMIZER_NAME,
    CompatibilityKey,
    Losses,
    Objective,
    Replicate,
    Task,
    build_objective,
)
from ppgvc.training.mel_filterbank import get_mel_filterbank
from ppgvc.training.net1.dataset import CLASSIFICATION_TARGETS, CONTEXT_TARGETS, PHONE_TARGET, Net1Dataset
from ppgvc.training.net1.detail import DETAIL_SIZE
from ppgvc.training.net1.evaluation import compute_accuracies, compute_confusion_matrix
from ppgvc.training.net1.model import Net1
from ppgvc.training.net1.teacher import SEGMENT_SECONDS, Teacher
from ppgvc.training.nn.layers import TRUNK_WEIGHT_PREFIXES
from ppgvc.training.nn.losses import compute_masked_mean
from ppgvc.training.nn.optimizer import has_optimizer_state

MAX_EVALUATION_FILES = 60
SUMMARY_AUDIO_SECONDS = 5


class Net1Task(Task):
    """The task of `train1`."""

    training: Train1

    def __init__(self, case: Case, checkpoint_networks: NetworkSet) -> None:
        self.settings = case.settings
        self.training = case.settings.train1
        is_resuming = NET1 in checkpoint_networks
        self._pretrained: StoredNetwork[Net1Metadata] | None = None
        if self.training.init and not is_resuming:
            self._pretrained = load_pretrained_network(case, self.training.init, NET1)
        if self.training.freeze_code and not (is_resuming or self._pretrained):
            raise InputError("train1.freeze_code=true needs a trained Net1 to freeze: name one with --init")
        teacher_name = self.training.teacher_net1
        teacher_net1 = load_named_network(case, teacher_name, NET1) if teacher_name else None
        self.dataset = Net1Dataset(self.settings, teacher_net1)
        self.corpus_digest = self.dataset.corpus_digest

    def get_compatibility_keys(self) -> list[CompatibilityKey]:
        return [
            CompatibilityKey("phone set", list(self.dataset.phones), self._find_phone_set_conflict),
            CompatibilityKey("detail_weight", self.training.detail_weight, self._find_detail_head_conflict),
            CompatibilityKey("teacher_weight", self.training.teacher_weight),
            CompatibilityKey("teacher", self.dataset.teacher and self.dataset.teacher.digest),
            CompatibilityKey("noise", self.dataset.augmenter.noise_digest),
            CompatibilityKey("freeze_code", self.training.freeze_code, self._find_frozen_trunk_conflict),
        ]

    def get_dataset_spec(self, shard: slice) -> DatasetSpec[Path]:
        return self.dataset.get_spec(shard)

    def build(self, replicate: Replicate, progress: tf.Tensor) -> Objective:
        model = Net1(self.settings, self.dataset.phones)
        losses = replicate(partial(self._compute_losses, model))
        weights = model.layers.variables
        frozen_prefixes = TRUNK_WEIGHT_PREFIXES if self.training.freeze_code else ()
        trainable_weights = {name: weight for name, weight in weights.items() if not name.startswith(frozen_prefixes)}
        objective = build_objective(losses, trainable_weights, progress, self.training, self.settings.precision)
        return replace(objective, weights=weights)

    def get_initial_weights(self) -> Arrays:
        """Return the pretrained weights, without the heads if the phone set differs."""
        if self._pretrained is None:
            return {}
        arrays = self._pretrained.arrays
        if self._pretrained.metadata.phones == self.dataset.phones:
            return arrays
        return {name: array for name, array in arrays.items() if name.startswith(TRUNK_WEIGHT_PREFIXES)}

    def to_stored_network(self, weights: Arrays) -> StoredNetwork[Net1Metadata]:
        """Store the mel filterbank with the weights, so that conversion does not need librosa."""
        is_noise_trained = self.training.augment and bool(self.training.noise)
        metadata = Net1Metadata(self.dataset.phones, self.training.credits, is_noise_trained=is_noise_trained)
        arrays = weights | {"mel_bank": get_mel_filterbank(self.settings.features.n_mels)}
        return StoredNetwork(NET1, self.settings, metadata, arrays)

    def evaluate(self, network: StoredNetwork[Net1Metadata], summary_writer: SummaryWriter) -> dict[str, float]:
        test_files = self.dataset.split.test
        if not test_files:
            return {}
        encoder = ContentEncoder(network)
        recording = load_normalized_audio(self.settings, test_files[0])
        excerpt = np.array(recording[: SUMMARY_AUDIO_SECONDS * ANALYSIS_SAMPLE_RATE], np.float32)
        posteriors = encoder.encode(excerpt).posteriors
        summary_writer.add_figure("ppg", create_ppg_figure(posteriors, encoder.phones, encoder.features.hop_ms))
        summary_writer.add_audio("input", excerpt, ANALYSIS_SAMPLE_RATE)
        scores = {}
        if labeled_files := subsample_evenly(list(filter(find_label_file, test_files)), MAX_EVALUATION_FILES):
            confusion_matrix = compute_confusion_matrix(encoder, labeled_files, self.settings.threads)
            scores = compute_accuracies(confusion_matrix, encoder.phones)
        if teacher := self.dataset.teacher:
            files = subsample_evenly(test_files, MAX_EVALUATION_FILES)
            errors = np.concatenate([self._measure_teacher_errors(teacher, encoder, path) for path in files], axis=1)
            scores["teacher_error"], scores["live_teacher_error"] = errors.mean(axis=(1, 2)).tolist()
        return scores

    def _measure_teacher_errors(self, teacher: Teacher, encoder: ContentEncoder, path: Path) -> np.ndarray:
        """Return the squared errors of the file and live embeddings of a recording's start, (2, frames, channels)."""
        audio = load_normalized_audio(self.settings, path)[: SEGMENT_SECONDS * ANALYSIS_SAMPLE_RATE - 1]
        mfccs = compute_mfccs(np.array(audio, np.float32), encoder.features, encoder.mel_bank)
        embeddings = np.stack([encoder.encode_mfccs(mfccs, is_live).embedding for is_live in (False, True)])
        times_seconds = np.arange(len(mfccs)) * encoder.features.hop_ms / 1000
        return (embeddings[..., : teacher.embedding_size] - teacher.load_targets(path, times_seconds).embedding) ** 2

    def _compute_losses(self, model: Net1, batch: Batch) -> Losses:
        """Return the means of the losses of the output for live audio and of that for files, if the two differ."""
        networks = [model.network]
        if self.settings.net1.file_delay_ms:
            networks.append(define_net1(self.settings, len(self.dataset.phones), is_live=False))
        outputs = model.predict_variants(batch["mfccs"], networks)
        losses = [self._compute_output_losses(model, batch, *output) for output in outputs]
        return {name: tf.reduce_mean([variant_losses[name] for variant_losses in losses]) for name in losses[0]}

    def _compute_output_losses(
        self, model: Net1, batch: Batch, embedding: tf.Tensor, phone_logits: tf.Tensor
    ) -> Losses:
        teacher = self.dataset.teacher
        logits_by_target = {PHONE_TARGET.name: phone_logits}
        for target in CONTEXT_TARGETS:
            class_count = target.classes_per_phone * len(self.dataset.phones)
            logits_by_target[target.name] = model.layers.head(embedding, target.name, class_count)

        losses = {}
        for name, logits in logits_by_target.items():
            cross_entropy = tf.nn.sparse_softmax_cross_entropy_with_logits(batch[name], logits) * batch["label_mask"]
            if name == PHONE_TARGET.name and teacher and teacher.phones == self.dataset.phones:
                cross_entropy -= tf.reduce_sum(batch["teacher_phone"] * tf.nn.log_softmax(logits), axis=-1)
            losses[name] = compute_masked_mean(cross_entropy, batch["frame_mask"])
        losses["loss"] = tf.add_n([target.weight * losses[target.name] for target in CLASSIFICATION_TARGETS])

        def add_regression_loss(name: str, prediction: tf.Tensor, weight: float) -> None:
            frame_errors = tf.reduce_mean(tf.math.squared_difference(prediction, batch[name]), axis=-1)
            losses[name] = compute_masked_mean(frame_errors, batch["frame_mask"])
            losses["loss"] += weight * losses[name]

        if weight := self.training.detail_weight:
            add_regression_loss("detail", model.layers.head(embedding, "detail", DETAIL_SIZE), weight)
        if teacher:
            # There is no head, so that the embedding itself lies in the teacher's space.
            add_regression_loss("teacher", embedding[..., : teacher.embedding_size], self.training.teacher_weight)
        return losses

    def _find_phone_set_conflict(self, checkpoint: StoredNetwork[Net1Metadata]) -> str | None:
        if checkpoint.metadata.phones != self.dataset.phones:
            return "it has another phone set (train1.phones)"
        return None

    def _find_frozen_trunk_conflict(self, checkpoint: StoredNetwork[Net1Metadata]) -> str | None:
        """Compare `freeze_code` with the checkpoint, which does not store it: a frozen trunk has no optimizer state."""
        was_frozen = not has_optimizer_state(checkpoint.arrays, DEFAULT_OPTIMIZER_NAME, "stem/bias")
        if was_frozen != self.training.freeze_code:
            return f"train1.freeze_code was {was_frozen}"
        return None

    def _find_detail_head_conflict(self, checkpoint: StoredNetwork[Net1Metadata]) -> str | None:
        if self.training.detail_weight and "detail/bias" not in checkpoint.arrays:
            return "train1.detail_weight was 0"
        return None
