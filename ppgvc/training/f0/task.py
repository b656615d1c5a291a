"""The training task of the F0 tracker, which is distilled from SwiftF0."""

from functools import partial
from pathlib import Path

import numpy as np

from ppgvc.config.case import Case
from ppgvc.config.schema import ANALYSIS_SAMPLE_RATE, TrainPitch
from ppgvc.corpora.recordings import load_normalized_audio
from ppgvc.corpora.splits import subsample_evenly
from ppgvc.networks.architecture import F0_CLASS_COUNT, define_f0_tracker
from ppgvc.pipeline.f0_tracker import F0_HOP_SAMPLES, F0Tracker
from ppgvc.storage.archive import Arrays, NetworkSet, StoredNetwork
from ppgvc.storage.metadata import F0_TRACKER, TrackerMetadata
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import Batch, DatasetSpec
from ppgvc.training.engine.initialization import load_pretrained_network
from ppgvc.training.engine.summaries import SummaryWriter
from ppgvc.training.engine.task import CompatibilityKey, Losses, Objective, Replicate, Task, build_objective
from ppgvc.training.f0.dataset import F0Dataset
from ppgvc.training.f0.teacher import F0Teacher
from ppgvc.training.nn.layers import Model
from ppgvc.training.nn.losses import compute_masked_mean

LABEL_STD_CLASSES = 0.8
MAX_SQUARED_LABEL_DISTANCE = 100.0
MAX_EVALUATION_FILES = 30
CENTS_PER_OCTAVE = 1200


class F0Task(Task):
    """The task of `train-pitch`."""

    training: TrainPitch

    def __init__(self, case: Case, checkpoint_networks: NetworkSet) -> None:
        self.settings = case.settings
        self.training = case.settings.train_pitch
        self._initial_weights: Arrays = {}
        if self.training.init and F0_TRACKER not in checkpoint_networks:
            self._initial_weights = load_pretrained_network(case, self.training.init, F0_TRACKER).arrays
        self._teacher = F0Teacher(self.settings)
        self.dataset = F0Dataset(self.settings, self._teacher)
        self.corpus_digest = self.dataset.corpus_digest

    def get_compatibility_keys(self) -> list[CompatibilityKey]:
        return []

    def get_dataset_spec(self, shard: slice) -> DatasetSpec[Path]:
        return self.dataset.get_spec(shard)

    def build(self, replicate: Replicate, progress: tf.Tensor) -> Objective:
        model = Model(define_f0_tracker(self.settings), self.settings.precision)
        losses = replicate(partial(_compute_losses, model))
        return build_objective(losses, model.layers.variables, progress, self.training, self.settings.precision)

    def get_initial_weights(self) -> Arrays:
        return self._initial_weights

    def to_stored_network(self, weights: Arrays) -> StoredNetwork[TrackerMetadata]:
        return StoredNetwork(F0_TRACKER, self.settings, TrackerMetadata(self.training.credits), weights)

    def evaluate(self, network: StoredNetwork[TrackerMetadata], summary_writer: SummaryWriter) -> dict[str, float]:
        """Return the agreement with the teacher on voicing, and on F0 in the teacher's voiced frames."""
        if not self.dataset.test_files:
            return {}
        tracker = F0Tracker(network)
        file_errors_cents = []
        file_agreements = []
        for path in subsample_evenly(self.dataset.test_files, MAX_EVALUATION_FILES):
            predicted = tracker.track(np.array(load_normalized_audio(self.settings, path), np.float32))
            times_seconds = np.arange(len(predicted.log2_f0)) * F0_HOP_SAMPLES / ANALYSIS_SAMPLE_RATE
            reference = self._teacher.interpolate_track(path, times_seconds)
            errors_octaves = np.abs(predicted.log2_f0 - reference.log2_f0)
            file_errors_cents.append(CENTS_PER_OCTAVE * errors_octaves[reference.is_voiced])
            file_agreements.append(predicted.is_voiced == reference.is_voiced)
        errors_cents = np.concatenate(file_errors_cents)
        return {
            "median_cents": float(np.median(errors_cents)),
            "within_50_cents": float(np.mean(errors_cents < 50)),
            "voicing_agreement": float(np.concatenate(file_agreements).mean()),
        }


def _compute_losses(model: Model, batch: Batch) -> Losses:
    """Return the cross-entropy against Gaussian soft labels over the F0 classes, plus one unvoiced class."""
    (logits,) = model(batch["spectra"])
    distances = (tf.range(F0_CLASS_COUNT, dtype=tf.float32) - batch["class_position"][..., None]) / LABEL_STD_CLASSES
    f0_distribution = tf.nn.softmax(-0.5 * tf.minimum(distances**2, MAX_SQUARED_LABEL_DISTANCE))
    voicing_probability = batch["voicing_probability"][..., None]
    labels = tf.concat([voicing_probability * f0_distribution, 1 - voicing_probability], axis=-1)
    return {"loss": compute_masked_mean(tf.nn.softmax_cross_entropy_with_logits(labels, logits), batch["mask"])}
