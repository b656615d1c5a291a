"""Clusters of real processes on the loopback interface."""

import json
import re
import shutil
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest

from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from tests.support.files import list_checkpoint_steps
from tests.support.processes import wait_until

pytestmark = pytest.mark.usefixtures("tiny")

TIMEOUT_SECONDS = 240


@pytest.fixture
def create_cluster(launch):
    """`create_cluster(worker=2)` returns a function that starts one task, with stderr appended to JOB-INDEX.log."""

    def create(**task_counts):
        with ExitStack() as stack:

            def reserve_address():
                listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                return f"127.0.0.1:{listener.getsockname()[1]}"

            spec = {job: [reserve_address() for _ in range(count)] for job, count in task_counts.items()}

        def start_task(job, index, *arguments):
            config = json.dumps({"cluster": spec, "task": {"type": job, "index": index}})
            environment = {"TF_CONFIG": config, "no_proxy": "127.0.0.1"}
            with open(f"{job}-{index}.log", "a") as log_file:
                return launch(*arguments, "--threads", 1, env=environment, stderr=log_file)

        return start_task

    return create


def read_log(name):
    return Path(f"{name}.log").read_text()


def parse_final_accuracy(log_text):
    return float(re.findall(r"Step 400, held out: accuracy ([\d.]+)", log_text)[0])


@pytest.mark.parametrize(
    "config", ["{", '{"cluster": {"worker": ["127.0.0.1:1"]}, "task": {"type": "worker", "index": 1}}']
)
def test_invalid_tf_config_is_rejected(cli, monkeypatch, config):
    monkeypatch.setenv("TF_CONFIG", config)
    result = cli("train1", "tiny")
    assert result.status == 1
    assert result.stderr.startswith("error: TF_CONFIG")


def test_two_workers_reach_single_machine_accuracy_after_each_is_killed(cli, create_cluster):
    shutil.copytree(DEMO_CORPUS_DIRECTORY, "split/train", ignore=shutil.ignore_patterns("1[5-9].*"))
    shutil.copytree(DEMO_CORPUS_DIRECTORY, "split/test", ignore=shutil.ignore_patterns("[02]*", "1[0-4].*"))
    overrides = "net1={width: 48, blocks: 2, code: 16},train1={batch_size: 8, crop_seconds: 1, augment: false}"
    options = ("--data", "split", "--steps", 400, "--hparams", overrides)
    chief_arguments = ("worker", 0, "train1", "tiny", *options)
    worker_arguments = ("worker", 1, "train1", "tiny", *options, "--logdir", "workers")
    start_task = create_cluster(worker=2)
    chief = start_task(*chief_arguments, "--hparams", "train1.checkpoint_minutes=0.005")
    worker = start_task(*worker_arguments)
    wait_until(list_checkpoint_steps, chief, worker)

    worker.kill()
    wait_until(lambda: "Lost a machine" in read_log("worker-0"), chief)
    paused_step = list_checkpoint_steps()[-1]
    worker = start_task(*worker_arguments)
    wait_until(lambda: list_checkpoint_steps()[-1] > paused_step, chief, worker)

    chief.kill()
    chief.wait()
    saved_step = list_checkpoint_steps()[-1]
    assert saved_step < 400
    chief = start_task(*chief_arguments)
    assert chief.wait(TIMEOUT_SECONDS) == 0
    assert worker.wait(60) == 0
    assert f"Resuming at step {saved_step}" in read_log("worker-0")
    assert [path.name for path in Path("workers").iterdir()] == [".cache"]

    single_machine_accuracy = parse_final_accuracy(cli("train1", "other", *options).stderr)
    assert single_machine_accuracy > 0.3
    assert parse_final_accuracy(read_log("worker-0")) == pytest.approx(single_machine_accuracy, abs=0.06)


def test_cluster_rejects_mismatched_settings_and_survives_parameter_server_restart(create_cluster):
    start_task = create_cluster(chief=1, worker=1, ps=1)
    worker = start_task("worker", 0, "train2", "tiny")
    parameter_server = start_task("ps", 0, "train2", "tiny")
    chief = start_task("chief", 0, "train2", "tiny", "--hparams", "net2.width=24")
    assert chief.wait(TIMEOUT_SECONDS) == 1
    assert "its net2.width is 16, and the chief's is 24" in read_log("chief-0")

    chief = start_task("chief", 0, "train2", "tiny", "--steps", 10, "--hparams", "train2.checkpoint_minutes=0")
    wait_until(lambda: list_checkpoint_steps("tiny/train2"), chief, worker, parameter_server)
    parameter_server.kill()
    wait_until(lambda: "Lost a machine" in read_log("chief-0"), chief)
    parameter_server = start_task("ps", 0, "train2", "tiny")
    assert [process.wait(TIMEOUT_SECONDS) for process in (parameter_server, chief, worker)] == [0, 0, 0]
    assert list_checkpoint_steps("tiny/train2")[-1] == 10
    assert Path("logdir/tiny/voice.npz").exists()
