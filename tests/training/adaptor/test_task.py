import shutil
from pathlib import Path

import numpy as np
import pytest

import ppgvc
from ppgvc.config.loader import load_case
from ppgvc.pipeline.content_encoder import ContentEncoder
from ppgvc.storage.archive import load_networks
from ppgvc.storage.metadata import ADAPTOR, NET1
from ppgvc.storage.registry import load_shipped_network
from ppgvc.text.phones import SILENCE_INDEX
from ppgvc.training.adaptor import dataset
from ppgvc.training.adaptor.dataset import AdaptorDataset
from ppgvc.training.data import content_augmentation
from tests.support.files import REPOSITORY_DIRECTORY
from tests.support.signals import SAMPLE_RATE
from tests.training.support import load_logdir_network

FORMATS_DIRECTORY = REPOSITORY_DIRECTORY / "tests" / "formats"
SMALL_RUN = "adaptor.width=8,adaptor.blocks=1,train_adaptor.batch_size=2,train_adaptor.crop_seconds=0.5"


def train_adaptor(cli, name, step_count):
    return cli("train-adaptor", name, "--data", "corpus/john", "--steps", step_count, "--hparams", SMALL_RUN)


def create_dataset(**overrides):
    settings = load_case("mine", {"train_adaptor": {"data": "corpus/john", **overrides}}).settings
    return AdaptorDataset(settings, ContentEncoder(load_shipped_network(NET1)))


def test_trained_adaptor_gives_whisper_to_a_voice_on_its_own_net1(cli, tiny, random_whisper, clip):
    Path("logdir/mine").mkdir(parents=True)
    for file_name in ("voice.npz", "net1.npz"):
        shutil.copy(FORMATS_DIRECTORY / "voice-1.npz", Path("logdir/mine", file_name))
    assert ppgvc.load("mine").resolve_encoder() == "net1"
    assert train_adaptor(cli, "mine", 2).status == 0
    ppgvc.load("mine").save("exported.npz")
    voice = ppgvc.load("exported.npz")
    assert voice.resolve_encoder() == "whisper"
    assert len(voice.convert(clip[:SAMPLE_RATE], SAMPLE_RATE)[0]) == voice.rate
    classifier = voice.networks[ADAPTOR].arrays["classifier/kernel"]
    np.testing.assert_array_equal(classifier, voice.networks[NET1].arrays["classifier/kernel"])


def test_checkpoint_of_format_2_resumes(cli, tiny, random_whisper):
    fixture_path = FORMATS_DIRECTORY / "train-adaptor-2.npz"
    Path("logdir/mine/train-adaptor").mkdir(parents=True)
    shutil.copy(fixture_path, "logdir/mine/train-adaptor/step-00000002.npz")
    assert "Resuming at step 2" in train_adaptor(cli, "mine", 3).stderr
    resumed = load_logdir_network("mine/train-adaptor/step-00000003.npz", ADAPTOR)
    assert resumed.arrays.keys() == load_networks(fixture_path)[ADAPTOR].arrays.keys()


def test_training_without_whisper_names_the_download(cli, tiny):
    assert "ppgvc download whisper" in train_adaptor(cli, "mine", 1).stderr


def test_target_of_unaugmented_speech_is_net1s_embedding(tiny, random_whisper):
    for label_path in Path("corpus/john").glob("*.phn"):
        label_path.unlink()
    adaptor_dataset = create_dataset(augment=False, normalize_speakers=False)
    excerpt = adaptor_dataset.train_excerpts[0]
    example = adaptor_dataset.make_example(excerpt)
    audio, _ = ppgvc.read_audio(excerpt.path, SAMPLE_RATE)
    expected = ContentEncoder(load_shipped_network(NET1)).encode(audio).embedding[:200]
    assert len(example["embedding"]) == 2 * len(example["features"])
    assert np.mean((example["embedding"][:200] - expected) ** 2) < 0.01
    assert np.all(example["embedding_weight"] == 1)
    assert not example["phone_weight"].any()


def test_target_is_nearer_to_other_speakers_with_speaker_normalization(tiny, random_whisper):
    distances = []
    for normalize_speakers in (False, True):
        adaptor_dataset = create_dataset(data="corpus", augment=False, normalize_speakers=normalize_speakers)
        examples = map(adaptor_dataset.make_example, adaptor_dataset.train_excerpts)
        means = [example["embedding"][example["phone"] != SILENCE_INDEX].mean(axis=0) for example in examples]
        distances.append(np.var(means, axis=0, dtype=np.float32).mean())
    assert distances[1] < 0.8 * distances[0]


def test_embedding_has_little_weight_where_net1_contradicts_the_labels(tiny, random_whisper):
    excerpt = create_dataset(augment=False).train_excerpts[0]
    correct_weight = create_dataset(augment=False).make_example(excerpt)["embedding_weight"].mean()
    excerpt.path.with_suffix(".phn").write_text(f"0 {round(excerpt.duration_seconds * SAMPLE_RATE)} zh\n")
    example = create_dataset(augment=False).make_example(excerpt)
    assert correct_weight > 0.7
    assert example["embedding_weight"].mean() == pytest.approx(dataset.MIN_EMBEDDING_WEIGHT, abs=0.03)


def test_background_alone_is_labeled_as_silence(tiny, random_whisper, monkeypatch):
    monkeypatch.setattr(content_augmentation, "NO_SPEECH_PROBABILITY", 1)
    adaptor_dataset = create_dataset()
    example = adaptor_dataset.make_example(adaptor_dataset.train_excerpts[0])
    arrays = load_shipped_network(NET1).arrays
    logits = example["embedding"] @ arrays["classifier/kernel"][0] + arrays["classifier/bias"]
    assert np.all(logits.argmax(axis=1) == SILENCE_INDEX)
    assert np.all(example["phone"] == SILENCE_INDEX)
