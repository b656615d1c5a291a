"""The trainer runs a task and a network kind that are defined outside the package."""

import signal
import stat
import time
from pathlib import Path

import numpy as np
import pytest

from ppgvc.config.loader import load_case
from ppgvc.errors import InputError, TrainingError
from ppgvc.storage.archive import StoredNetwork, load_networks
from ppgvc.storage.metadata import NETWORK_KINDS, NetworkKind, TrackerMetadata
from ppgvc.storage.run_status import read_run_status, request_stop
from ppgvc.training.backend import tf
from ppgvc.training.data.queues import DatasetSpec, TensorSpec
from ppgvc.training.engine.compatibility import make_run_fingerprint
from ppgvc.training.engine.loop import _SupervisorCallback
from ppgvc.training.engine.run import run_training
from ppgvc.training.engine.task import CompatibilityKey, Task, build_objective
from ppgvc.training.nn.layers import TrainableOps

REGRESSOR = NetworkKind("regressor", "regressor", "regressor.npz", "train-regressor", (), TrackerMetadata)
RUN_DIRECTORY = Path("logdir/linear/train-regressor")


class RegressionTask(Task):
    """Fits a linear map from 1 to `target`. The stored credits record `target`."""

    corpus_digest = "digest"

    def __init__(self, case, target):
        self.settings = case.settings
        self.training = case.settings.train1
        self._target = target

    def get_compatibility_keys(self):
        def find_conflict(network):
            stored_target = network.metadata.credits
            return None if stored_target == str(self._target) else f"target was {stored_target}"

        return [CompatibilityKey("target", self._target, find_conflict)]

    def get_dataset_spec(self, shard):
        example = {"inputs": np.ones((4, 1)), "target": np.full((1, 1), self._target)}
        fields = {"inputs": TensorSpec(tf.float32, (4, 1)), "target": TensorSpec(tf.float32, (1, 1))}
        return DatasetSpec(["item"][shard], [1.0][shard], lambda item, rng: example, fields)

    def build(self, replicate, progress):
        ops = TrainableOps("float32")
        losses = replicate(
            lambda batch: {"loss": tf.reduce_mean((ops.head(batch["inputs"], "linear", 1) - batch["target"]) ** 2)}
        )
        return build_objective(losses, ops.variables, progress, self.training, "float32")

    def get_initial_weights(self):
        return {}

    def to_stored_network(self, weights):
        return StoredNetwork(REGRESSOR, self.settings, TrackerMetadata(str(self._target)), weights)

    def evaluate(self, network, summary_writer):
        return {"prediction": sum(array.item() for array in network.arrays.values())}


@pytest.fixture(autouse=True)
def _register_kind(monkeypatch):
    monkeypatch.setitem(NETWORK_KINDS, REGRESSOR.name, REGRESSOR)


def train_regressor(target, step_count=1):
    case = load_case("linear", {"train1.steps": step_count, "train1.learning_rate": 0.05})
    return run_training(case, REGRESSOR, lambda case, _: RegressionTask(case, target), time.monotonic())


def test_external_task_is_trained_evaluated_and_stored():
    result = train_regressor(2.0, step_count=100)
    assert result.scores["prediction"] == pytest.approx(2, abs=0.1)
    assert set(load_networks(result.path)[REGRESSOR].arrays) == {"linear/kernel", "linear/bias"}


def test_compatibility_key_is_checked_on_resume():
    train_regressor(2.0)
    train_regressor(2.0, step_count=2)
    with pytest.raises(InputError, match=r"cannot resume: target was 2\.0"):
        train_regressor(3.0, step_count=3)


def test_compatibility_key_is_part_of_cluster_fingerprint():
    task = RegressionTask(load_case("linear"), 2.0)
    assert make_run_fingerprint(REGRESSOR, task)["target"] == 2.0


def test_divergence_raises_training_error():
    with pytest.raises(TrainingError, match="not finite at step 1"):
        train_regressor(np.inf)


def test_device_is_logged(caplog):
    with caplog.at_level("INFO", "ppgvc"):
        train_regressor(2.0)
    assert "Device: " in caplog.text


def test_run_files_are_private():
    train_regressor(2.0)
    assert stat.S_IMODE(RUN_DIRECTORY.stat().st_mode) == 0o700
    assert stat.S_IMODE((RUN_DIRECTORY / "step-00000001.npz").stat().st_mode) == 0o600


def test_changed_corpus_renews_spent_budget_once(monkeypatch):
    train_regressor(2.0, step_count=3)
    monkeypatch.setattr(RegressionTask, "corpus_digest", "changed")
    for _ in range(2):
        train_regressor(2.0, step_count=3)
        assert read_run_status(RUN_DIRECTORY)["saved_step"] == 6


@pytest.mark.parametrize(
    "stop_run",
    [
        lambda: signal.raise_signal(signal.SIGTERM),
        lambda: signal.raise_signal(signal.SIGHUP),
        lambda: request_stop(RUN_DIRECTORY),
    ],
    ids=["SIGTERM", "SIGHUP", "request_stop"],
)
def test_stopped_run_saves_checkpoint(monkeypatch, stop_run):
    previous_handler = signal.signal(signal.SIGHUP, signal.SIG_DFL)  # The tests may run under nohup.
    monkeypatch.setattr(_SupervisorCallback, "_before_epoch", lambda callback: stop_run())
    with pytest.raises(KeyboardInterrupt):
        train_regressor(2.0, step_count=1_000_000)
    signal.signal(signal.SIGHUP, previous_handler)
    status = read_run_status(RUN_DIRECTORY)
    assert (RUN_DIRECTORY / f"step-{status['saved_step']:08}.npz").exists()
    assert 0 < status["saved_progress"] < 1


def test_stale_stop_request_is_ignored():
    request_stop(RUN_DIRECTORY)
    assert train_regressor(2.0).path.exists()
