import json
import shutil
from pathlib import Path

import numpy as np

import ppgvc
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from tests.support.signals import SAMPLE_RATE, compute_rms

COMMAND_TIMEOUT_SECONDS = 1200
DEMO_COMMANDS = [("train1",), ("train2",), ("eval1", "--json"), ("eval2", "--json"), ("convert",)]
LIBRARY_LOG_MARKERS = ("tensorflow", "warning", "absl", "onednn", "cuda")
SMALL_NETWORKS = "net1.width=64,net1.blocks=3,net2.width=64,net2.blocks=2,train1.batch_size=8,train2.batch_size=4"


def compute_log_envelope(path):
    audio, _ = ppgvc.read_audio(path)
    return np.log(np.convolve(audio**2, np.ones(SAMPLE_RATE // 20), "same") + 1e-4)


def test_demo_commands_train_evaluate_and_convert(launch):
    stdout_by_command = {}
    for command, *flags in DEMO_COMMANDS:
        process = launch(f"{command}.py", "demo", *flags)
        stdout_by_command[command], stderr = process.communicate(timeout=COMMAND_TIMEOUT_SECONDS)
        assert process.returncode == 0, stderr
        for marker in LIBRARY_LOG_MARKERS:
            assert marker not in stderr.lower()
    assert json.loads(stdout_by_command["eval1"])["accuracy"] > 0.3
    assert json.loads(stdout_by_command["eval2"])["pitch_error"] < 50
    converted, _ = ppgvc.read_audio(stdout_by_command["convert"].strip())
    assert compute_rms(converted) > 0.01


def test_demo_files_total_under_2_megabytes():
    files = [path for path in DEMO_CORPUS_DIRECTORY.parent.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) < 2e6


def test_classic_case_trains_and_converts_real_speech(cli, real_speech):
    timit_directory = real_speech / "timit-sample"
    slt_directory = Path("slt")
    slt_directory.mkdir()
    for path in sorted((real_speech / "arctic" / "slt").iterdir())[:30]:
        shutil.copyfile(path, slt_directory / path.name)
    training_flags = ("--steps", 150, "--hparams", SMALL_NETWORKS)
    assert cli("train1", "classic", "--data", timit_directory, *training_flags).status == 0
    assert cli("train2", "classic", "--data", slt_directory, *training_flags).status == 0
    assert json.loads(cli("eval1", "classic", "--data", timit_directory, "--json").stdout)["folded_accuracy"] > 0.35
    assert json.loads(cli("eval2", "classic", "--data", slt_directory, "--json").stdout)["loss"] < 2

    source_path = real_speech / "arctic" / "bdl" / "arctic_a0100.flac"
    assert cli("convert", "classic", source_path, "-o", "out.wav").status == 0
    assert np.corrcoef(compute_log_envelope(source_path), compute_log_envelope("out.wav"))[0, 1] > 0.6
    assert "pitch options cannot apply" in cli("convert", "classic", source_path, "--pitch", 2).stderr


def test_shipped_net1_recognizes_unseen_timit_speech(cli, real_speech):
    scores = json.loads(cli("eval1", "slt", "--data", real_speech / "timit-sample", "--json").stdout)
    assert scores["files"] == 64  # without the SA sentences
    assert scores["folded_accuracy"] >= 0.735


def test_shipped_voice_reconstructs_held_out_slt(cli, real_speech):
    scores = json.loads(cli("eval2", "slt", "--data", real_speech / "eval" / "slt", "--json").stdout)
    assert scores["mcd"] < 6
    assert scores["pitch_error"] < 25
