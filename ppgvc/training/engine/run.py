"""A training run from start to finish: start or resume, save checkpoints, evaluate, and write the network."""

import logging
import time
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from ppgvc.config.case import Case
from ppgvc.corpora.discovery import is_same_corpus
from ppgvc.errors import TrainingError
from ppgvc.storage.archive import Arrays, NetworkSet, StoredNetwork, remove_optimizer_state, save_networks
from ppgvc.storage.metadata import CheckpointMetadata, NetworkKind
from ppgvc.storage.run_status import find_latest_checkpoint, update_run_status
from ppgvc.system.files import make_private_directory
from ppgvc.training.backend import configure_devices, describe_devices, keras, make_session_config, tf, v1
from ppgvc.training.engine.budget import TrainingBudget
from ppgvc.training.engine.checkpoints import CheckpointStore
from ppgvc.training.engine.cluster import Cluster
from ppgvc.training.engine.compatibility import get_absolute_data_path, make_run_fingerprint, require_resumable
from ppgvc.training.engine.initialization import match_initial_weights, match_weights_to_variables
from ppgvc.training.engine.interrupts import watch_stop_requests
from ppgvc.training.engine.loop import LoopHooks, TrainingGraph, run_training_loop
from ppgvc.training.engine.replication import Replicator
from ppgvc.training.engine.summaries import SummaryWriter
from ppgvc.training.engine.task import Task, TaskFactory

logger = logging.getLogger(__name__)

MAX_RETRIES_WITHOUT_PROGRESS = 5
MAX_ERROR_CHARACTERS = 300


class TrainingResult(NamedTuple):
    """The file of the finished network, and its last held-out scores."""

    path: Path
    scores: dict[str, float]


def run_training(
    case: Case,
    kind: NetworkKind[Any],
    create_task: TaskFactory,
    start_time: float,
    checkpoint: str | None = None,
    restart: bool = False,
) -> TrainingResult | None:
    """Train the case's network of `kind` until its budget is exhausted.

    Args:
        case: The settings and the output directory.
        kind: The kind of network that the task trains.
        create_task: Creates the task from the case and the networks of the resumed checkpoint.
        start_time: The `time.monotonic()` value from which a budget in minutes counts.
        checkpoint: The step number or path of the checkpoint to resume. The default is the latest.
        restart: Whether to archive the existing run and start at step 0.

    Returns:
        The result on the chief, and None on any other machine.

    Raises:
        InputError: The corpus, the settings, the checkpoint or `TF_CONFIG` cannot be used, or a write fails.
        TrainingError: Training diverges, or TensorFlow fails.
        WorkerError: An example producer fails for a reason other than its input.
    """
    cluster = Cluster(case.settings)
    configure_devices(case.settings)
    logger.info("%s", describe_devices(case.settings))
    with threadpool_limits(1):
        if not cluster.is_chief:
            task = create_task(case, NetworkSet())
            cluster.serve_until_done(make_run_fingerprint(kind, task), Replicator(task, cluster).add_queue_runners)
            return None
        store = CheckpointStore(case, kind)
        with store.lock_case(), watch_stop_requests(store.directory, start_time):
            checkpoint_path = None if restart else _select_checkpoint(store, checkpoint)
            saved_networks = store.load_checkpoint(checkpoint_path) if checkpoint_path else NetworkSet()
            task = create_task(case, saved_networks)
            chief = _Chief(store, task, cluster)
            if checkpoint_path:
                chief.restore_checkpoint(saved_networks[kind], checkpoint_path)
            result = chief.train(preparation_seconds=time.monotonic() - start_time)
        cluster.stop_workers()
        return result


def _select_checkpoint(store: CheckpointStore, step_or_path: str | None) -> Path | None:
    return find_latest_checkpoint(store.directory) if step_or_path is None else store.find_checkpoint(step_or_path)


class _Chief:
    """Keeps the state of the last checkpoint, from which it rebuilds the graph whenever a machine is lost."""

    def __init__(self, store: CheckpointStore, task: Task, cluster: Cluster) -> None:
        self._store = store
        self._task = task
        self._cluster = cluster
        self._replicator = Replicator(task, cluster)
        self._resumed_path: Path | None = None
        self._initial_weights: Arrays = {}
        self._saved_values: Arrays = {}
        self._saved_budget = TrainingBudget(task.training)
        self._scores: dict[str, float] = {}

    def restore_checkpoint(self, network: StoredNetwork[Any], path: Path) -> None:
        require_resumable(network, self._task, path)
        metadata = network.checkpoint
        assert metadata is not None
        self._resumed_path = path
        self._saved_values = network.arrays
        self._saved_budget = TrainingBudget(
            self._task.training,
            metadata.step,
            metadata.training_seconds,
            metadata.preparation_seconds,
            metadata.budget_start_step,
        )
        if self._saved_budget.is_exhausted and not is_same_corpus(metadata.corpus_digest, self._task.corpus_digest):
            logger.info("The recordings have changed, so the budget counts again from step %d.", metadata.step)
            self._saved_budget = TrainingBudget(self._task.training, metadata.step, start_step=metadata.step)

    def train(self, preparation_seconds: float) -> TrainingResult:
        store = self._store
        step = self._saved_budget.step
        if not self._saved_values:
            self._initial_weights = self._task.get_initial_weights()
            store.archive_run()
        elif self._resumed_path != find_latest_checkpoint(store.directory):
            store.archive_checkpoints_after(step)
        make_private_directory(store.directory)  # The summaries hold audio of the recordings.
        self._report_saved_status()

        if self._saved_budget.is_exhausted:
            logger.info("The budget is already spent, at step %d. A larger one extends the run.", step)
        else:
            logger.info("%s at step %d in %s.", "Resuming" if self._saved_values else "Starting", step, store.directory)
            self._saved_budget.preparation_seconds += preparation_seconds
            self._train_with_retries()

        network = self._task.finish_network(self._get_saved_network())
        save_networks(store.network_path, network.to_float16(), *self._task.frozen_networks)
        return TrainingResult(store.network_path, self._scores)

    def _train_with_retries(self) -> None:
        retry_count = 0
        while True:
            initial_step = self._saved_budget.step
            if self._cluster.remote_machines:
                self._cluster.wait_for_workers(make_run_fingerprint(self._store.kind, self._task))
            try:
                self._run_session()
                return
            except tf.errors.OpError as error:
                retry_count = retry_count + 1 if self._saved_budget.step == initial_step else 0
                if not self._cluster.remote_machines or retry_count >= MAX_RETRIES_WITHOUT_PROGRESS:
                    reason = " ".join(error.message.split())[-MAX_ERROR_CHARACTERS:]
                    raise TrainingError(f"training failed, and the checkpoints are intact: {reason}") from error
                logger.warning("Lost a machine. Training will resume from step %d.", self._saved_budget.step)
                time.sleep(retry_count)

    def _run_session(self) -> None:
        build_start_time = time.monotonic()
        budget = replace(self._saved_budget)
        with tf.Graph().as_default(), closing(SummaryWriter(self._store.directory, budget.step)) as summary_writer:
            graph = self._build_graph(budget.step)
            hooks = LoopHooks(
                summary_writer=summary_writer,
                report_status=partial(self._report_status, budget),
                save_checkpoint=partial(self._save_checkpoint, budget),
                evaluate=partial(self._evaluate_checkpoint, summary_writer),
            )
            session_target = self._cluster.session_target
            budget.preparation_seconds += time.monotonic() - build_start_time
            run_training_loop(graph, budget, hooks, session_target, make_session_config(self._task.settings))

    def _build_graph(self, step: int) -> TrainingGraph:
        seed = self._task.settings.seed
        keras.utils.set_random_seed(seed)
        progress = v1.placeholder(tf.float32, ())
        objective = self._replicator.build_objective(progress, seed + step)
        if self._saved_values:
            values = match_weights_to_variables(self._saved_values, objective.variables, str(self._resumed_path))
        else:
            values = match_initial_weights(self._initial_weights, objective.weights, self._task.training.init)
        return TrainingGraph(objective, progress, values)

    def _report_status(self, budget: TrainingBudget) -> None:
        update_run_status(self._store.directory, step=budget.step, progress=min(budget.progress, 1.0))

    def _report_saved_status(self) -> None:
        step = self._saved_budget.step
        progress = min(self._saved_budget.progress, 1.0)
        update_run_status(self._store.directory, step=step, progress=progress, saved_step=step, saved_progress=progress)

    def _save_checkpoint(self, budget: TrainingBudget, values: Arrays) -> None:
        if not all(np.isfinite(array).all() for array in values.values()):
            raise TrainingError(f"the weights are not finite at step {budget.step}; the checkpoints are intact")
        metadata = CheckpointMetadata(
            step=budget.step,
            training_seconds=budget.training_seconds,
            preparation_seconds=budget.preparation_seconds,
            data_path=get_absolute_data_path(self._task),
            corpus_digest=self._task.corpus_digest,
            budget_start_step=budget.start_step,
        )
        network = replace(self._task.to_stored_network(values), checkpoint=metadata)
        self._store.save_checkpoint(budget.step, network, *self._task.frozen_networks)
        self._saved_values = values
        self._saved_budget = replace(budget)
        self._report_saved_status()

    def _evaluate_checkpoint(self, summary_writer: SummaryWriter) -> None:
        self._scores = self._task.evaluate(self._get_saved_network(), summary_writer)
        if not self._scores:
            return
        summary_writer.add_scalars("held_out", self._scores)
        update_run_status(self._store.directory, scores=self._scores)
        formatted_scores = ", ".join(f"{name} {value:.3f}" for name, value in self._scores.items())
        logger.info("Step %d, held out: %s", self._saved_budget.step, formatted_scores)

    def _get_saved_network(self) -> StoredNetwork[Any]:
        return self._task.to_stored_network(remove_optimizer_state(self._saved_values))
