"""The packaged recipe, from toy corpora that have the layouts of the real ones."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY, SHIPPED_DIRECTORY
from ppgvc.corpora import download
from ppgvc.recipe.definition import load_recipe
from ppgvc.storage.archive import load_networks
from ppgvc.storage.metadata import ADAPTOR, NET1, TEXT_ENCODER
from ppgvc.storage.run_status import list_run_checkpoints
from ppgvc.system.files import find_files
from ppgvc.training.text.task import TextTask
from tests.support.files import write_wav
from tests.support.signals import make_tone

TOY_CASES_YAML = """
base:
  threads: 1
  adaptor: &small_adaptor {width: 8, blocks: 1}
  text: {width: 8, blocks: 1, encoder_blocks: 1}
  train_adaptor: &quick {steps: 2, batch_size: 1, crop_seconds: 0.5}
  train_text: *quick
distilled_net1: &quick_net1
  train1: *quick
refined_net1: *quick_net1
refined_adaptor:
  adaptor: *small_adaptor
  train_adaptor: *quick
kathleen24: &quick_voice
  train2: {<<: *quick, adversarial_from: 1}
flemish24: *quick_voice
"""
KATHLEEN_TRAINING_NAMES = ["a0001_1", "a0573_1", "b0001_1", "b0439_1"]
KATHLEEN_HELD_OUT_NAMES = ["a0574_1", "a0593_1", "b0440_1"]
SENTENCES = dict(line.split("|") for line in (DEMO_CORPUS_DIRECTORY / "metadata.csv").read_text().splitlines())


def write_transcribed_recording(path, speaker, number):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(DEMO_CORPUS_DIRECTORY / speaker / f"{number}.opus", path)
    path.with_suffix(".txt").write_text(SENTENCES[number])


def write_toy_corpora(datasets_directory):
    for subset, number in [("train-clean-5", "01"), ("dev-clean", "02"), ("dev-other", "03"), ("test-other", "04")]:
        path = datasets_directory / "librispeech" / subset / f"1-1-{number}.opus"
        write_transcribed_recording(path, "john", number)
        shutil.copyfile(DEMO_CORPUS_DIRECTORY / "john" / f"{number}.phn", path.with_suffix(".phn"))
    for name, number in [("a0001", "01"), ("a0002", "02"), ("b0439", "03"), ("b0440", "04"), ("b0539", "05")]:
        write_transcribed_recording(datasets_directory / f"arctic/slt/wav/arctic_{name}.opus", "ljspeech", number)
    write_transcribed_recording(datasets_directory / "common-voice/en/clips/clip.opus", "cori", "01")
    table = f"client_id\tpath\tsentence\nabc\tclip.opus\t{SENTENCES['01']}\n"
    (datasets_directory / "common-voice/en/validated.tsv").write_text(table)
    for name, number in zip(KATHLEEN_TRAINING_NAMES + KATHLEEN_HELD_OUT_NAMES, SENTENCES, strict=False):
        write_transcribed_recording(datasets_directory / f"dataset-voice-kathleen/arctic_{name}.opus", "cori", number)
    for number in ("01", "02", "03"):
        write_transcribed_recording(datasets_directory / f"dataset-voice-flemishguy/{number}.opus", "john", number)
    for directory, speaker in [("common-voice-languages/fr/clips", "john"), ("speechocean762/WAVE", "cori")]:
        write_transcribed_recording(datasets_directory / directory / "clip.opus", speaker, "02")
    (datasets_directory / "release-0.1.0").mkdir()
    shutil.copy(SHIPPED_DIRECTORY / "net1.npz", datasets_directory / "release-0.1.0")
    tone = make_tone(200, 1)
    write_wav(datasets_directory / "music/tone.wav", tone)
    noise = np.random.default_rng(0).normal(0, 0.02, len(tone))
    write_wav(datasets_directory / "voicebank-demand/clean_trainset_28spk_wav/p226_001.wav", tone)
    write_wav(datasets_directory / "voicebank-demand/noisy_trainset_28spk_wav/p226_001.wav", tone + noise)
    write_wav(datasets_directory / "ESC-50/audio/rain.wav", noise)
    (datasets_directory / "ESC-50/meta").mkdir()
    (datasets_directory / "ESC-50/meta/esc50.csv").write_text("filename,category,esc10\nrain.wav,rain,True\n")


def list_file_names(directory, suffix):
    return {path.relative_to(directory).as_posix() for path in find_files(Path(directory), [suffix])}


def get_modification_times(directory):
    return {path: path.stat().st_mtime_ns for path in find_files(Path(directory))}


def raise_interrupt(*_):
    raise KeyboardInterrupt


@pytest.fixture(autouse=True)
def _forbid_downloads(monkeypatch):
    monkeypatch.setattr(download, "download_file", lambda url, *_: pytest.fail(f"requested {url}"))


def test_recipe_resumes_after_interrupt_and_writes_every_shipped_file(cli, random_whisper, monkeypatch):
    write_toy_corpora(Path("datasets"))
    Path("hparams.yaml").write_text(TOY_CASES_YAML)
    flags = ("--logdir", "runs", "--threads", 1)
    with monkeypatch.context() as patch:
        patch.setattr(TextTask, "__init__", raise_interrupt)
        interrupted = cli("recipe", *flags)
    assert interrupted.status == 130, interrupted.stderr
    assert not Path("shipped").exists()
    assert list_file_names("datasets/adaptor", ".phn") == {"common-voice/abc/clip.phn"}
    assert list_file_names("datasets/slt-train", ".opus") == {
        f"wav/arctic_{name}.opus" for name in ("a0001", "a0002", "b0439")
    }
    modification_times = get_modification_times("datasets")

    result = cli("recipe", *flags, "--hparams", "train_adaptor.steps=3")
    assert result.status == 0, result.stderr
    assert "Resuming at step 2" in result.stderr
    assert list(list_run_checkpoints(Path("runs/base/train-adaptor"))) == [2, 3]
    assert get_modification_times("datasets").items() >= modification_times.items()
    assert list_file_names("shipped", ".npz") == load_recipe().files.keys()
    assert list_file_names("shipped", ".npz") >= list_file_names(SHIPPED_DIRECTORY, ".npz")
    assert list_file_names("datasets/kathleen", ".opus") == {f"arctic_{name}.opus" for name in KATHLEEN_TRAINING_NAMES}
    net1 = load_networks(Path("shipped/net1.npz"))[NET1]
    assert net1.digest == load_networks(Path("runs/refined_net1/net1.npz"))[NET1].digest
    for kind, case_name in [(ADAPTOR, "refined_adaptor"), (TEXT_ENCODER, "base")]:
        shipped = load_networks(Path("shipped", kind.file_name))[kind]
        assert shipped.digest == load_networks(Path("runs", case_name, kind.file_name))[kind].digest
        assert shipped.metadata.embedding_space == net1.metadata.replaces
        assert "LibriSpeech" in shipped.metadata.credits


def test_missing_directories_are_listed_before_any_stage(cli, random_whisper):
    result = cli("recipe")
    assert result.status == 1
    assert "Stage 1" not in result.stderr
    for source in (
        "datasets/release-0.1.0",
        "datasets/common-voice/en",
        "datasets/voicebank-demand",
        "datasets/ESC-50",
    ):
        assert source in result.stderr
