"""The training task of the Whisper adaptor."""

from dataclasses import replace
from functools import partial

import numpy as np

from ppgvc.config.case import Case
from ppgvc.config.schema import TrainAdaptor
from ppgvc.corpora.splits import subsample_evenly
from ppgvc.networks.architecture import define_adaptor
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.pipeline.whisper_adaptor import compile_adaptor
from ppgvc.storage.archive import Arrays, NetworkSet, StoredNetwork, get_embedding_space
from ppgvc.storage.metadata import ADAPTOR, NET1, EmbeddingPredictorMetadata
from ppgvc.storage.registry import load_named_network, load_trained_or_shipped_network
from ppgvc.training.adaptor.dataset import AdaptorDataset, Excerpt
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import Batch, DatasetSpec
from ppgvc.training.engine.initialization import load_pretrained_network
from ppgvc.training.engine.summaries import SummaryWriter
from ppgvc.training.engine.task import (
    CompatibilityKey,
    Losses,
    Objective,
    Replicate,
    Task,
    build_objective,
    make_net1_key,
)
from ppgvc.training.nn.layers import Model
from ppgvc.training.nn.losses import compute_masked_mean

CLASSIFIER_PREFIX = "classifier/"
MAX_EVALUATION_EXCERPTS = 40


class AdaptorTask(Task):
    """The task of `train-adaptor`. The adaptor's classifier is a frozen copy of Net1's."""

    training: TrainAdaptor

    def __init__(self, case: Case, checkpoint_networks: NetworkSet) -> None:
        self.settings = case.settings
        self.training = case.settings.train_adaptor
        name = self.training.net1
        self._net1 = load_named_network(case, name, NET1) if name else load_trained_or_shipped_network(case, NET1)
        self._pretrained_weights: Arrays = {}
        if self.training.init and ADAPTOR not in checkpoint_networks:
            self._pretrained_weights = load_pretrained_network(case, self.training.init, ADAPTOR).arrays
        self.dataset = AdaptorDataset(self.settings, ContentEncoder(self._net1))
        self.corpus_digest = self.dataset.corpus_digest

    def get_compatibility_keys(self) -> list[CompatibilityKey]:
        return [make_net1_key(self._net1)]

    def get_dataset_spec(self, shard: slice) -> DatasetSpec[Excerpt]:
        return self.dataset.get_spec(shard)

    def build(self, replicate: Replicate, progress: tf.Tensor) -> Objective:
        model = Model(define_adaptor(self.settings.adaptor, self._net1), self.settings.precision)
        losses = replicate(partial(self._compute_losses, model))
        weights = model.layers.variables
        trainable_weights = {name: weight for name, weight in weights.items() if not name.startswith(CLASSIFIER_PREFIX)}
        objective = build_objective(losses, trainable_weights, progress, self.training, self.settings.precision)
        return replace(objective, weights=weights)

    def get_initial_weights(self) -> Arrays:
        classifier = {name: array for name, array in self._net1.arrays.items() if name.startswith(CLASSIFIER_PREFIX)}
        return self._pretrained_weights | classifier

    def to_stored_network(self, weights: Arrays) -> StoredNetwork[EmbeddingPredictorMetadata]:
        metadata = EmbeddingPredictorMetadata(get_embedding_space(self._net1), self.training.credits)
        return StoredNetwork(ADAPTOR, self.settings, metadata, weights)

    def evaluate(
        self, network: StoredNetwork[EmbeddingPredictorMetadata], summary_writer: SummaryWriter
    ) -> dict[str, float]:
        """Return the weighted mean squared error of the embedding on held-out, augmented excerpts."""
        adaptor = compile_adaptor(network, self._net1)
        errors = []
        weights = []
        for excerpt in subsample_evenly(self.dataset.test_excerpts, MAX_EVALUATION_EXCERPTS):
            example = self.dataset.make_example(excerpt)
            embedding, _ = adaptor.run(example["features"].astype(np.float32).reshape(-1, adaptor.network.input_size))
            errors.append(np.mean((embedding - example["embedding"]) ** 2, axis=1))
            weights.append(example["embedding_weight"].astype(np.float32))
        if not errors:
            return {}
        return {"embedding_error": float(np.average(np.concatenate(errors), weights=np.concatenate(weights)))}

    def _compute_losses(self, model: Model, batch: Batch) -> Losses:
        frames = model.layers.reshape_frames(tf.cast(batch["features"], tf.float32), model.network.input_size)
        embedding, logits = model(frames)
        errors = tf.reduce_mean(tf.math.squared_difference(embedding, batch["embedding"]), axis=-1)
        embedding_loss = compute_masked_mean(errors, batch["embedding_weight"])
        cross_entropy = tf.nn.sparse_softmax_cross_entropy_with_logits(batch["phone"], logits)
        # The mean is over all frames, so that a frame's weight does not depend on how many others have labels.
        phone_loss = tf.reduce_mean(cross_entropy * batch["phone_weight"])
        total = embedding_loss + self.training.phone_weight * phone_loss
        return {"embedding": embedding_loss, "phone": phone_loss, "loss": total}
