"""The training task of the text encoder."""

from typing import Any

import numpy as np

from ppgvc.config.case import Case
from ppgvc.config.schema import TrainText
from ppgvc.corpora.splits import subsample_evenly
from ppgvc.networks.text_architecture import LEVEL_UNIT_DB
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.pipeline.f0_tracker import VOICING_THRESHOLD, F0Tracker
from ppgvc.pipeline.text_encoder import TextEncoder, TextFrames
from ppgvc.storage.archive import Arrays, NetworkSet, StoredNetwork, get_embedding_space
from ppgvc.storage.metadata import F0_TRACKER, NET1, NET2, TEXT_ENCODER, EmbeddingPredictorMetadata, Net1Metadata
from ppgvc.storage.registry import (
    get_network_path,
    load_named_network,
    load_trained_or_shipped_network,
    load_voice_networks,
)
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import DatasetSpec
from ppgvc.training.engine.initialization import load_pretrained_network
from ppgvc.training.engine.summaries import SummaryWriter
from ppgvc.training.engine.task import CompatibilityKey, Objective, Replicate, Task, build_objective, make_net1_key
from ppgvc.training.text.corpus import AlignedRecording, CorpusAligner
from ppgvc.training.text.dataset import TextDataset
from ppgvc.training.text.model import TextModel

MAX_EVALUATION_FILES = 50


class TextTask(Task):
    """The task of `train-text`."""

    training: TrainText

    # The metadata has the digest of Net1, which every voice holds itself.
    frozen_networks: tuple[StoredNetwork[Any], ...] = ()

    def __init__(self, case: Case, checkpoint_networks: NetworkSet) -> None:
        self.settings = case.settings
        self.training = case.settings.train_text
        self._net1 = _load_net1(case)
        self._initial_weights: Arrays = {}
        if self.training.init and TEXT_ENCODER not in checkpoint_networks:
            self._initial_weights = load_pretrained_network(case, self.training.init, TEXT_ENCODER).arrays
        f0_tracker = F0Tracker(load_trained_or_shipped_network(case, F0_TRACKER))
        self._aligner = CorpusAligner(self.settings, ContentEncoder(self._net1), f0_tracker)
        self.dataset = TextDataset(self.settings, self._aligner, self._net1.settings.net1.code)
        self.corpus_digest = self.dataset.corpus_digest

    def get_compatibility_keys(self) -> list[CompatibilityKey]:
        return [
            make_net1_key(self._net1),
            CompatibilityKey("sources", self.dataset.sources_digest),
        ]

    def get_dataset_spec(self, shard: slice) -> DatasetSpec[AlignedRecording]:
        return self.dataset.get_spec(shard)

    def build(self, replicate: Replicate, progress: tf.Tensor) -> Objective:
        model = TextModel(self.settings, self._net1, self._aligner.symbol_matrix)
        losses = replicate(model.compute_losses)
        return build_objective(losses, model.variables, progress, self.training, self.settings.precision)

    def get_initial_weights(self) -> Arrays:
        return self._initial_weights

    def to_stored_network(self, weights: Arrays) -> StoredNetwork[EmbeddingPredictorMetadata]:
        metadata = EmbeddingPredictorMetadata(get_embedding_space(self._net1), self.training.credits)
        return StoredNetwork(TEXT_ENCODER, self.settings, metadata, weights)

    def evaluate(
        self, network: StoredNetwork[EmbeddingPredictorMetadata], summary_writer: SummaryWriter
    ) -> dict[str, float]:
        """Return the errors on held-out recordings. Those of the frames are at the recordings' own durations."""
        encoder = TextEncoder(network, self._net1.settings.net1.code)
        recordings = subsample_evenly(self.dataset.test_recordings, MAX_EVALUATION_FILES)
        errors = [self._measure_errors(encoder, recording) for recording in recordings]
        names = errors[0] if errors else ()
        return {name: float(np.concatenate([entry[name] for entry in errors]).mean()) for name in names}

    def _measure_errors(self, encoder: TextEncoder, recording: AlignedRecording) -> dict[str, np.ndarray]:
        token_fields, frame_fields = self.dataset.make_example(recording)
        encodings, durations = encoder.encode_tokens(recording.tokens)
        blocks = encoder.decode_frames(encodings, recording.durations)
        predicted = TextFrames(*map(np.concatenate, zip(*blocks, strict=True)))
        is_voiced = frame_fields["confidence"] > VOICING_THRESHOLD
        return {
            "embedding_mse": np.mean((predicted.embedding - frame_fields["embedding"]) ** 2, axis=1),
            "duration_error_frames": np.abs(durations - recording.durations)[token_fields["duration_mask"]],
            "f0_error_deviations": np.abs(predicted.f0_deviations - frame_fields["f0"])[is_voiced],
            "level_error_db": np.abs(predicted.level_db - LEVEL_UNIT_DB * frame_fields["level"]),
            "voicing_agreement": (predicted.confidence > VOICING_THRESHOLD) == is_voiced,
        }


def _load_net1(case: Case) -> StoredNetwork[Net1Metadata]:
    """Load the Net1 that `train_text.net1` names, or else that of the case's voice, the case's own or the shipped."""
    if name := case.settings.train_text.net1:
        return load_named_network(case, name, NET1)
    if get_network_path(case, NET2).exists():
        return load_voice_networks(case)[NET1]
    return load_trained_or_shipped_network(case, NET1)
