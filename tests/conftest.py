"""Fixtures shared by all tests."""

import logging
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import safetensors.numpy

import ppgvc
from ppgvc.cli import main
from ppgvc.config.resources import DEMO_CLIP_PATH, DEMO_CORPUS_DIRECTORY
from ppgvc.networks.whisper_store import get_whisper_path
from ppgvc.networks.whisper_weights import convert_whisper_weights
from tests.support.files import REPOSITORY_DIRECTORY
from tests.support.processes import CommandResult
from tests.support.signals import SAMPLE_RATE
from tests.support.whisper import make_random_checkpoint

SERVER_SHUTDOWN_TIMEOUT_SECONDS = 120
TINY_CASES_YAML = """
tiny: &tiny
  net1: {width: 16, blocks: 1, code: 8}
  net2: {width: 16, blocks: 1}
  train1: &quick {data: corpus, steps: 4, batch_size: 2, crop_seconds: 0.5}
  train2: {<<: *quick, data: corpus/john, adversarial_from: 0.5}
  train_pitch: *quick
other: *tiny
"""

# A background job ignores SIGINT, and the subprocesses that the tests interrupt would inherit that disposition.
signal.signal(signal.SIGINT, signal.default_int_handler)
if sys.platform != "win32":  # The same applies to SIGHUP under nohup.
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


def pytest_addoption(parser):
    parser.addoption("--long", action="store_true", help="run the fault tests at full length")


@pytest.fixture
def long(request):
    """Whether pytest was started with --long."""
    return request.config.getoption("--long")


@pytest.fixture(autouse=True)
def _isolate_environment(tmp_path, tmp_path_factory, monkeypatch):
    """Run each test in its own working directory, without the environment variables that ppgvc reads."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PPGVC_DATA_DIR", str(tmp_path_factory.mktemp("user-data")))
    for name in ("PPGVC_LOGDIR", "PPGVC_HPARAMS", "PPGVC_TOKEN", "TF_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    # A handler that `main` installs would otherwise outlive the captured stream to which it writes.
    monkeypatch.setattr(logging.getLogger("ppgvc"), "handlers", [])


@pytest.fixture
def tiny(_isolate_environment):
    """Create the cases `tiny` and `other`, and ./corpus with four sentences from each of three speakers."""
    Path("hparams.yaml").write_text(TINY_CASES_YAML)
    for path in DEMO_CORPUS_DIRECTORY.glob("*/0[1234].*"):
        speaker_directory = Path("corpus", path.parent.name)
        speaker_directory.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, speaker_directory)


@pytest.fixture(scope="session")
def voice(tmp_path_factory):
    """The shipped voice `slt`."""
    return ppgvc.load("slt", logdir=tmp_path_factory.mktemp("empty"))


@pytest.fixture(scope="session")
def clip():
    """The demo clip at 16 kHz, (samples,) float32."""
    audio, _ = ppgvc.read_audio(DEMO_CLIP_PATH, SAMPLE_RATE)
    return audio


@pytest.fixture
def real_speech():
    """The directory in PPGVC_TEST_SPEECH, with recordings that cannot be redistributed. Without it, the test skips."""
    directory = os.environ.get("PPGVC_TEST_SPEECH", "")
    if not os.path.isdir(directory):
        pytest.skip("PPGVC_TEST_SPEECH does not name a directory of real speech")
    return Path(directory)


@pytest.fixture
def cli(capfd):
    """A function that runs a ppgvc command in this process and returns its `CommandResult`."""

    def run_command(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        captured = capfd.readouterr()
        return CommandResult(status, captured.out, captured.err)

    return run_command


@pytest.fixture
def launch():
    """A function that starts a root script or a ppgvc command as a subprocess, which is killed after the test."""
    processes = []

    def start_process(command, *arguments, env=None, prefix=(), **popen_options):
        program = [str(REPOSITORY_DIRECTORY / command)] if command.endswith(".py") else ["-m", "ppgvc", command]
        command_line = [*prefix, sys.executable, *program, *map(str, arguments)]
        environment = os.environ | {"PYTHONPATH": str(REPOSITORY_DIRECTORY)} | (env or {})
        popen_options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"} | popen_options
        process = subprocess.Popen(command_line, env=environment, **popen_options)
        processes.append(process)
        return process

    yield start_process
    for process in processes:
        with process:
            process.kill()


@pytest.fixture
def serve(launch):
    """A function that starts `ppgvc serve` on a free port, with ./tmp as TMPDIR, and returns its URL and process."""
    processes = []

    def start_server(*arguments, **env):
        temporary_directory = Path("tmp").absolute()
        temporary_directory.mkdir(exist_ok=True)
        env["TMPDIR"] = str(temporary_directory)
        process = launch("serve", "--port", 0, "--no-browser", *arguments, env=env)
        processes.append(process)
        url = process.stdout.readline().strip()
        return url, process

    yield start_server
    for process in processes:
        process.send_signal(signal.SIGINT)  # This also stops the server's training processes.
        _, stderr = process.communicate(timeout=SERVER_SHUTDOWN_TIMEOUT_SECONDS)
        assert "Traceback" not in stderr
        assert process.returncode == 0


@pytest.fixture(scope="session")
def random_whisper_path(tmp_path_factory):
    """An encoder file with random weights."""
    path = tmp_path_factory.mktemp("whisper") / "encoder.safetensors"
    safetensors.numpy.save_file(convert_whisper_weights(make_random_checkpoint().__getitem__), path)
    return path


@pytest.fixture
def random_whisper(random_whisper_path, _isolate_environment):
    """Install an encoder with random weights in the test's data directory."""
    link_whisper_encoder(random_whisper_path)


@pytest.fixture
def real_whisper(_isolate_environment):
    """Install the encoder file in PPGVC_TEST_WHISPER, which `download whisper` wrote. Without it, the test skips."""
    path = Path(os.environ.get("PPGVC_TEST_WHISPER", ""))
    if not path.is_file():
        pytest.skip("PPGVC_TEST_WHISPER does not name Whisper's encoder file")
    link_whisper_encoder(path)


def link_whisper_encoder(source_path):
    get_whisper_path().parent.mkdir(parents=True, exist_ok=True)
    get_whisper_path().symlink_to(source_path)
