"""The interface between the generic trainer and a training task."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ppgvc.config.case import Case
from ppgvc.config.schema import Settings, Training
from ppgvc.storage.archive import Arrays, NetworkSet, StoredNetwork, get_embedding_space
from ppgvc.storage.metadata import Net1Metadata
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import Batch, DatasetSpec
from ppgvc.training.engine.summaries import SummaryWriter
from ppgvc.training.nn.gradients import compute_gradients
from ppgvc.training.nn.layers import Variables
from ppgvc.training.nn.optimizer import Optimizer, compute_learning_rate_scale

# The name under which checkpoints store the state of the optimizer of `build_objective`.
DEFAULT_OPTIMIZER_NAME = "network"

# Scalar losses by name. The entry "loss" is required, and the progress bar shows it.
type Losses = dict[str, tf.Tensor]
# Calls a loss function once for each device, on that device's shard of the batch, and returns the mean losses.
type Replicate = Callable[[Callable[[Batch], Losses]], Losses]


@dataclass(frozen=True)
class Stage:
    """The training step that runs from `start_progress`, a fraction of the budget, until the next stage starts."""

    start_progress: float
    train_op: tf.Operation
    losses: Losses


@dataclass(frozen=True)
class Objective:
    """The variables of a training graph, by stored name, and its stages in order."""

    weights: Variables
    optimizer_state: Variables
    stages: list[Stage]

    @property
    def variables(self) -> Variables:
        """All variables that a checkpoint stores."""
        return self.weights | self.optimizer_state


@dataclass(frozen=True)
class CompatibilityKey:
    """A task-specific value that shapes the graph or the data.

    Attributes:
        name: The name that the cluster check reports when two machines disagree.
        value: A JSON-serializable value that must be equal on all machines.
        find_resume_conflict: Receives the network of a checkpoint, optimizer state included. Returns the reason why it
            cannot be resumed with `value`, such as "train1.freeze_code was True", or None if it can. Omit it if
            `value` may change on resume.
    """

    name: str
    value: object
    find_resume_conflict: Callable[[StoredNetwork[Any]], str | None] | None = None


class Task(ABC):
    """The dataset, losses, serialization and evaluation of one kind of network.

    Attributes:
        settings: The case's settings, with any structural value that the task derives from the corpus filled in.
        training: The task's training section. Either `steps` or `minutes` is set.
        corpus_digest: The digest of the usable corpus files.
        frozen_networks: The networks that the trained one depends on. They are stored in the same file.
    """

    settings: Settings
    training: Training
    corpus_digest: str
    frozen_networks: Sequence[StoredNetwork[Any]] = ()

    @abstractmethod
    def get_compatibility_keys(self) -> Sequence[CompatibilityKey]:
        """Return the task's keys for the resume check and the cluster check.

        The trainer itself checks the network's structure and the corpus. In a cluster it also checks the frozen
        networks, `seed`, the device count, `batch_size`, `crop_seconds` and `held_out`.
        """

    @abstractmethod
    def get_dataset_spec(self, shard: slice) -> DatasetSpec[Any]:
        """Return the examples of the machine that reads `shard` of the training items."""

    @abstractmethod
    def build(self, replicate: Replicate, progress: tf.Tensor) -> Objective:
        """Add the network and its losses to the default graph. `progress` is a scalar that runs from 0 to 1."""

    @abstractmethod
    def get_initial_weights(self) -> Arrays:
        """Return the weights that a new run takes from a pretrained network or the data. The rest are random."""

    @abstractmethod
    def to_stored_network(self, weights: Arrays) -> StoredNetwork[Any]:
        """Return a network that holds all of `weights`, with the task's settings and metadata."""

    def finish_network(self, network: StoredNetwork[Any]) -> StoredNetwork[Any]:
        """Return the network that the run writes as its result. Checkpoints keep `network` as it is."""
        return network

    @abstractmethod
    def evaluate(self, network: StoredNetwork[Any], summary_writer: SummaryWriter) -> dict[str, float]:
        """Return scores on held-out data, and write any figures and audio to `summary_writer`."""


# The second argument holds the networks of the checkpoint that is resumed. It is empty for a new run and on a worker.
type TaskFactory = Callable[[Case, NetworkSet], Task]


def make_net1_key(net1: StoredNetwork[Net1Metadata]) -> CompatibilityKey:
    """Return the key of a network that reads or predicts the embedding of `net1`."""
    embedding_space = get_embedding_space(net1)

    def find_conflict(checkpoint: StoredNetwork[Any]) -> str | None:
        return None if checkpoint.metadata.embedding_space == embedding_space else "it was trained on another Net1"

    return CompatibilityKey("Net1", embedding_space, find_conflict)


def build_objective(
    losses: Losses, weights: Variables, progress: tf.Tensor, training: Training, precision: str
) -> Objective:
    """Return an objective with one stage, which minimizes `losses["loss"]` over `weights`."""
    optimizer = Optimizer(DEFAULT_OPTIMIZER_NAME, weights, precision)
    gradients = compute_gradients(losses["loss"], weights)
    with tf.control_dependencies(gradients):
        learning_rate = training.learning_rate * compute_learning_rate_scale(progress)
        train_op = optimizer.apply_gradients(gradients, learning_rate, training.weight_decay)
    return Objective(weights, optimizer.state, [Stage(0.0, train_op, losses)])
