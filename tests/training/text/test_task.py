"""`ppgvc train-text` from the corpus to speech."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import ppgvc
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.storage.archive import get_embedding_space
from ppgvc.storage.metadata import NET1, TEXT_ENCODER
from ppgvc.storage.run_status import read_run_status
from tests.training.support import load_logdir_network

SMALL_SETTINGS = "text.width=32,text.blocks=1,text.encoder_blocks=1,train_text.batch_size=4,train_text.crop_seconds=1"


@pytest.fixture
def train_text(cli, tiny):
    shutil.copy(DEMO_CORPUS_DIRECTORY / "metadata.csv", "corpus")

    def run_command(*arguments):
        return cli("train-text", "slt", "--data", "corpus/john", "--hparams", SMALL_SETTINGS, *arguments)

    return run_command


def read_embedding_error():
    return read_run_status(Path("logdir/slt/train-text"))["scores"]["embedding_mse"]


def test_resumed_training_lowers_error_and_replaces_shipped_encoder(train_text, voice):
    sources = ("--hparams", "train_text.sources=corpus/cori")
    assert train_text("--steps", 1, *sources).status == 0
    initial_error = read_embedding_error()
    result = train_text("--steps", 60, *sources)
    assert "Resuming at step 1" in result.stderr
    assert read_embedding_error() < 0.9 * initial_error
    embedding_space = load_logdir_network("slt/text.npz", TEXT_ENCODER).metadata.embedding_space
    assert embedding_space == get_embedding_space(voice.networks[NET1])
    audio, _ = ppgvc.load("slt").speak("Hello.")
    assert np.isfinite(audio).all()
    assert not np.array_equal(audio, voice.speak("Hello.")[0])
    ppgvc.load("slt").save("exported.npz")
    np.testing.assert_array_equal(ppgvc.load("exported.npz").speak("Hello.")[0], audio)


def test_recording_with_wrong_transcript_is_named_and_skipped(train_text):
    Path("corpus/john/01.txt").write_text("Purple zebras juggle huge mushrooms joyfully.")
    result = train_text("--steps", 1)
    assert result.status == 0
    assert "01.opus: its transcript does not fit the audio" in result.stderr


def test_corpus_without_transcripts_is_an_error(cli):
    Path("untranscribed").mkdir()
    for path in sorted(DEMO_CORPUS_DIRECTORY.glob("john/*.opus"))[:4]:
        shutil.copy(path, "untranscribed")
    result = cli("train-text", "mine", "--data", "untranscribed")
    assert result.status == 1
    assert "has no transcript" in result.stderr
