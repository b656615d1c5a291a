from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from ppgvc.config.loader import load_case
from ppgvc.config.resources import DEMO_CLIP_PATH
from ppgvc.config.schema import Settings
from ppgvc.corpora.recordings import load_normalized_audio
from ppgvc.errors import InputError
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.storage.archive import save_networks
from ppgvc.storage.metadata import NET1
from ppgvc.storage.registry import load_shipped_network
from ppgvc.storage.run_status import read_run_status
from ppgvc.training.net1 import teacher
from ppgvc.training.net1.corpus import load_net1_corpus, split_net1_corpus
from ppgvc.training.net1.dataset import Net1Dataset
from ppgvc.training.net1.teacher import Teacher
from tests.support.files import REPOSITORY_DIRECTORY
from tests.training.support import load_logdir_network, load_summaries


@pytest.fixture
def net1_teacher(random_whisper, monkeypatch):
    """Replace Whisper and the adaptor with the shipped Net1, whose output is meaningful. Return the encoded lengths."""
    encoder = ContentEncoder(load_shipped_network(NET1))
    sample_counts = []

    def encode_audio(self, audio, mel_power, is_last):
        sample_counts.append(len(audio))
        return encoder.encode(audio)

    monkeypatch.setattr(teacher.WhisperStream, "push", encode_audio)
    return sample_counts


def remove_labels(pattern):
    for path in Path("corpus").glob(pattern):
        path.unlink()


def load_teacher_settings(**overrides):
    return load_case("tiny", {"train1": {"teacher_weight": 1, **overrides}}).settings


def test_targets_follow_the_recording_across_segments(net1_teacher, monkeypatch):
    monkeypatch.setattr(teacher, "SEGMENT_SECONDS", 1)
    audio = np.array(load_normalized_audio(Settings(), DEMO_CLIP_PATH), np.float32)
    expected = ContentEncoder(load_shipped_network(NET1)).encode(audio)
    frame_indices = np.arange(150, 420)
    targets = Teacher(Settings(), [DEMO_CLIP_PATH], None).load_targets(DEMO_CLIP_PATH, frame_indices / 100)
    errors = [np.mean((targets.embedding - expected.embedding[frame_indices + lag]) ** 2) for lag in (-1, 0, 1)]
    assert np.argmin(errors) == 1
    assert np.mean(targets.logits.argmax(1) == expected.logits[frame_indices].argmax(1)) > 0.85


def test_only_the_requested_segment_is_encoded_and_only_once(net1_teacher, monkeypatch):
    monkeypatch.setattr(teacher, "SEGMENT_SECONDS", 1)
    for _ in range(2):
        Teacher(Settings(), [DEMO_CLIP_PATH], None).load_targets(DEMO_CLIP_PATH, np.array([0.2, 0.7]))
    assert net1_teacher == [48_000]


def test_teacher_net1_is_averaged_with_whisper(random_whisper):
    net1 = load_shipped_network(NET1)
    audio = np.array(load_normalized_audio(Settings(), DEMO_CLIP_PATH), np.float32)
    times_seconds = np.arange(200) / 100
    whisper, mean = (
        Teacher(Settings(), [DEMO_CLIP_PATH], teacher_net1).load_targets(DEMO_CLIP_PATH, times_seconds).embedding
        for teacher_net1 in (None, net1)
    )
    expected = whisper + ContentEncoder(net1, use_int8=True).encode(audio).embedding[:200]
    np.testing.assert_allclose(mean, expected / np.sqrt(np.mean(expected**2, axis=1, keepdims=True)), atol=0.02)


def test_teacher_net1_with_another_embedding_is_refused(cli, tiny, random_whisper):
    path = REPOSITORY_DIRECTORY / "tests/formats/voice-1.npz"
    result = cli("train1", "tiny", "--hparams", f"train1.teacher_weight=1,train1.teacher_net1={path}")
    assert result.status == 1
    assert f"train1.teacher_net1={path} must be" in result.stderr


def test_target_without_speech_is_classified_as_silence(net1_teacher):
    net1 = load_shipped_network(NET1)
    embedding = Teacher(Settings(), [DEMO_CLIP_PATH], None).load_targets(DEMO_CLIP_PATH, np.array([-1.0])).embedding
    logits = embedding @ net1.arrays["classifier/kernel"][0] + net1.arrays["classifier/bias"]
    assert net1.metadata.phones[logits.argmax()] == "h#"


@pytest.mark.parametrize(("speaker", "is_labeled"), [("john", False), ("cori", True)])
def test_teacher_supplies_the_ppg_only_of_unlabeled_recordings(tiny, net1_teacher, speaker, is_labeled):
    remove_labels("john/*.phn")
    spec = Net1Dataset(load_teacher_settings(augment=False)).get_spec(slice(None))
    example = spec.make_example(Path(f"corpus/{speaker}/01.opus"), np.random.default_rng(0))
    assert set(example["label_mask"]) == {is_labeled}
    np.testing.assert_allclose(example["teacher_phone"].sum(axis=1), not is_labeled, atol=1e-5)


def test_unlabeled_recordings_of_held_out_speaker_are_not_trained_on(tiny):
    remove_labels("*/0[34].phn")
    settings = load_teacher_settings()
    split = split_net1_corpus(list(load_net1_corpus(settings).valid_files), settings)
    assert len({path.parent for path in split.train}) == 2
    assert {"03", "04"} <= {path.stem for path in split.train}


def test_own_phone_set_needs_labels(tiny):
    remove_labels("*/*.phn")
    with pytest.raises(InputError, match=r"train1\.phones=corpus needs labels"):
        load_net1_corpus(load_teacher_settings(phones="corpus"))


def test_training_without_whisper_names_the_download(cli, tiny):
    assert "ppgvc download whisper" in cli("train1", "tiny", "--hparams", "train1.teacher_weight=1").stderr


def test_net1_learns_from_corpus_without_labels(cli, tiny, random_whisper):
    remove_labels("*/*.phn")
    flags = ("--data", "corpus/john", "--hparams", "train1={teacher_weight: 8, learning_rate: 0.05, augment: false}")
    assert cli("train1", "tiny", "--steps", 40, *flags).status == 0
    losses = load_summaries("tiny/train1").Scalars("train/teacher")
    assert losses[-1].value < 0.7 * losses[0].value
    assert read_run_status(Path("logdir/tiny/train1"))["scores"].keys() == {"teacher_error", "live_teacher_error"}


def test_checkpoint_with_a_teacher_head_resumes(cli, tiny, net1_teacher):
    """ppgvc 0.1 regressed 96 teacher features through a linear head."""
    assert cli("train1", "tiny", "--steps", 1).status == 0
    checkpoint = load_logdir_network("tiny/train1/step-00000001.npz", NET1)
    head = {"teacher/kernel": np.zeros((1, 8, 96), np.float32), "teacher/bias": np.zeros(96, np.float32)}
    save_networks(Path("logdir/tiny/train1/step-00000001.npz"), replace(checkpoint, arrays=checkpoint.arrays | head))
    result = cli("train1", "tiny", "--steps", 2, "--hparams", "train1.teacher_weight=8")
    assert result.status == 0
    assert "Resuming at step 1" in result.stderr
