"""Fault injection into real processes: signals, full disks and read-only directories.

`scripts/stress.sh` runs the long versions.
"""

import os
import random
import shutil
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import ppgvc
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.storage.archive import load_networks
from ppgvc.storage.metadata import NET2
from ppgvc.storage.run_status import read_run_status
from ppgvc.training.net2.task import Net2Task
from tests.support.files import list_checkpoint_steps, write_wav
from tests.support.processes import wait_until
from tests.support.signals import SAMPLE_RATE

resource = pytest.importorskip("resource", reason="requires POSIX")
pytestmark = pytest.mark.usefixtures("tiny")

TIMEOUT_SECONDS = 240
CHECKPOINT_EVERY_STEP = ("--hparams", "train2.checkpoint_minutes=0")
ENDLESS_TRAIN2 = ("train2", "tiny", "--steps", 10**6, *CHECKPOINT_EVERY_STEP)


def list_partial_files(directory):
    return [name for _, _, names in os.walk(directory) for name in names if name.endswith(".partial")]


def get_latest_step():
    return list_checkpoint_steps("tiny/train2")[-1]


def read_archives():
    return {path: path.read_bytes() for path in Path().rglob("*.npz")}


def assert_files_load():
    for path in Path("logdir").rglob("*.npz"):
        assert len(load_networks(path)) > 0
    for path in Path("logdir").rglob("*.npy"):
        assert np.load(path).size > 0
    assert ppgvc.load("tiny").rate == SAMPLE_RATE
    assert ppgvc.load("exported.npz").rate == SAMPLE_RATE


def kill_after_random_delay(process, output_directory, rng):
    """Kill `process` and return its stderr. Half of the time, first wait for a partial file in `output_directory`."""
    time.sleep(rng.uniform(0, 0.3))
    deadline = time.monotonic() + rng.choice([0, 2])
    while time.monotonic() < deadline and not list_partial_files(output_directory):
        pass
    process.kill()
    _, stderr = process.communicate()
    return stderr


def kill_during_training(launch, rng):
    initial_step = get_latest_step()
    process = launch(*ENDLESS_TRAIN2)
    wait_until(lambda: get_latest_step() > initial_step, process)
    stderr = kill_after_random_delay(process, "logdir/tiny", rng)
    assert f"Resuming at step {initial_step} " in stderr


def kill_during_caching(launch, rng):
    shutil.rmtree("logdir/.cache")
    process = launch(*ENDLESS_TRAIN2)
    wait_until(Path("logdir/.cache").exists, process)
    kill_after_random_delay(process, "logdir", rng)


def kill_during_export(launch, rng):
    process = launch("export", "tiny", "exported.npz", "--overwrite")
    while process.poll() is None and not any(Path().glob(".*.partial")):
        pass
    time.sleep(rng.uniform(0, 0.005))
    process.kill()
    process.communicate()


def test_sigkill_during_training_caching_and_export_corrupts_no_file(cli, launch, long):
    shutil.copytree(DEMO_CORPUS_DIRECTORY / "john", "corpus/john", dirs_exist_ok=True)
    assert cli("train2", "tiny").status == 0
    assert cli("export", "tiny", "exported.npz").status == 0
    rng = random.Random(0)
    repeat_count = 17 if long else 1
    for inject_fault in [kill_during_training, kill_during_caching, kill_during_export] * repeat_count:
        previous_step = get_latest_step()
        inject_fault(launch, rng)
        assert_files_load()
        assert get_latest_step() >= previous_step
        for path in [*Path().glob(".*.partial"), *Path("logdir/.cache").rglob(".*.partial")]:
            path.unlink()
    assert cli("train2", "tiny", "--steps", get_latest_step() + 1).status == 0
    assert list_partial_files("logdir/tiny") == []
    assert_files_load()


def test_concurrent_run_is_rejected_and_sigint_saves_checkpoint(cli, launch):
    process = launch("train1.py", "tiny", "--steps", 10**6, "--hparams", "train1.checkpoint_minutes=10")
    wait_until(lambda: read_run_status(Path("logdir/tiny/train1")).get("step"), process)
    for command in ("train1", "train2"):
        assert "another process is training" in cli(command, "tiny").stderr
    process.send_signal(signal.SIGINT)
    _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 130
    assert "Traceback" not in stderr
    assert len(list_checkpoint_steps()) == 1


def test_sigint_during_evaluation_leaks_no_thread(cli, monkeypatch):
    initial_threads = set(threading.enumerate())
    evaluate = Net2Task.evaluate

    def interrupt_and_evaluate(*arguments):
        signal.raise_signal(signal.SIGINT)
        return evaluate(*arguments)

    monkeypatch.setattr(Net2Task, "evaluate", interrupt_and_evaluate)
    assert cli(*ENDLESS_TRAIN2).status == 130
    assert list_checkpoint_steps("tiny/train2") == [1]
    assert {thread for thread in threading.enumerate() if "tqdm" not in type(thread).__module__} <= initial_threads


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_stopped_conversion_leaves_no_worker_and_no_truncated_output(launch, clip, signal_number):
    for name in "abc":
        write_wav(Path(f"in/{name}.wav"), np.tile(clip, 100))
    process = launch("convert", "slt", "in", "-o", "out", "--threads", 2)
    wait_until(lambda: len(list_partial_files("out")) == 2, process)
    workers = psutil.Process(process.pid).children()
    assert len(workers) == 2
    process.send_signal(signal_number)
    _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert "Traceback" not in stderr
    wait_until(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in workers))
    assert list(Path("out").glob("[abc].wav")) == []
    if signal_number == signal.SIGINT:
        assert os.listdir("out") == []


@pytest.mark.parametrize(
    "arguments",
    [
        ("train2", "tiny", "--steps", 6),
        ("export", "slt", "exported.npz", "--overwrite"),
        ("convert", "slt", "-o", "a.wav"),
    ],
)
def test_file_size_limit_reports_write_error_and_changes_no_file(cli, launch, arguments):
    if arguments[0] == "train2":
        cli("train2", "tiny")
    cli("export", "bdl", "exported.npz")
    original_archives = read_archives()
    process = launch(*arguments, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 1
    assert "cannot be written" in stderr.splitlines()[-1]
    assert "Traceback" not in stderr
    assert read_archives() == original_archives
    assert list_partial_files(".") == []
    assert not Path("a.wav").exists()


@pytest.fixture
def small_disk():
    """Mount a 64 MB tmpfs on ./logdir in a private namespace.

    Yields the command prefix that enters the namespace, and the path through which this process reaches the tmpfs.
    """
    Path("logdir").mkdir()
    script = "mount -t tmpfs -o size=64m none logdir && echo mounted && read _"
    command = f"exec unshare -rm sh -c '{script}'"
    with subprocess.Popen(command, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as namespace_process:
        if not namespace_process.stdout.readline():
            pytest.skip("cannot mount a file system")
        prefix = ["nsenter", f"--target={namespace_process.pid}", "--user", "--mount", "--wd"]
        yield prefix, Path(f"/proc/{namespace_process.pid}/cwd/logdir")


def test_disk_full_during_training_reports_write_error_and_run_resumes(launch, small_disk):
    prefix, logdir = small_disk
    process = launch(*ENDLESS_TRAIN2, prefix=prefix)
    wait_until(lambda: any(logdir.glob("tiny/train2/step-*.npz")), process)
    with open(logdir / "filler", "wb", buffering=0) as filler:
        # Writing continues until the exit, so that it also consumes the space of deleted checkpoints.
        while process.poll() is None:
            with suppress(OSError):
                filler.write(bytes(1 << 20))
            time.sleep(0.001)
    _, stderr = process.communicate()
    assert process.returncode == 1
    assert "Traceback" not in stderr
    assert stderr.endswith("cannot be written: No space left on device\n")
    assert list_partial_files(logdir) == []
    saved_steps = [load_networks(path)[NET2].checkpoint.step for path in logdir.rglob("*.npz")]
    assert len(saved_steps) > 0

    (logdir / "filler").unlink()
    process = launch("train2", "tiny", "--steps", max(saved_steps) + 1, prefix=prefix)
    _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 0
    assert f"Resuming at step {max(saved_steps)} " in stderr


@pytest.mark.parametrize("command", ["train2", "convert"])
def test_read_only_directory_reports_write_error(launch, command):
    Path("logdir").mkdir(0o555)
    drop_privileges = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    process = launch(command, "slt", prefix=drop_privileges if os.geteuid() == 0 else [])
    _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 1
    assert stderr.endswith("cannot be written: Permission denied\n")
    assert os.listdir("logdir") == []
