from pathlib import Path

import numpy as np

from ppgvc.config.loader import load_case
from ppgvc.corpora.labels import PHONE_POSITION_COUNT, Labels
from ppgvc.text.phones import SILENCE_INDEX, TIMIT_PHONES
from ppgvc.training.data import content_augmentation, noise
from ppgvc.training.data.singing import SUNG_PHONES
from ppgvc.training.net1.dataset import Net1Dataset, compute_class_indices
from tests.support.files import write_wav
from tests.support.signals import make_tone


def make_examples(count, **overrides):
    spec = Net1Dataset(load_case("tiny", {"train1": overrides}).settings).get_spec(slice(None))
    return [spec.make_example(spec.items[seed], np.random.default_rng(seed)) for seed in range(count)]


def test_background_alone_is_labeled_as_silence(tiny, monkeypatch):
    monkeypatch.setattr(content_augmentation, "NO_SPEECH_PROBABILITY", 1)
    (example,) = make_examples(1, detail_weight=1)
    assert np.all(example["phone"] == SILENCE_INDEX)
    assert example["label_mask"].all()
    assert not example["detail"].any()


def test_noise_directory_reaches_the_input(tiny, monkeypatch):
    monkeypatch.setattr(content_augmentation, "NO_SPEECH_PROBABILITY", 1)
    monkeypatch.setattr(noise, "MUSIC_PROBABILITY", 0)
    inputs = []
    monkeypatch.setattr(Net1Dataset, "_compute_mfccs", lambda self, audio, rng: inputs.append(audio))
    write_wav(Path("noise/hum.wav"), make_tone(1000, 1))
    make_examples(1, noise="noise")
    peak_hz = np.abs(np.fft.rfft(inputs[0], 16_000)).argmax()
    assert abs(peak_hz - 1000) < 5


def test_sung_examples_are_labeled_mostly_with_vowels(tiny, monkeypatch):
    monkeypatch.setattr(content_augmentation, "NO_SPEECH_PROBABILITY", 0)
    monkeypatch.setattr(content_augmentation, "TONE_PROBABILITY", 0)
    monkeypatch.setattr(content_augmentation, "SINGING_PROBABILITY", 1)
    examples = make_examples(4, crop_seconds=3)
    assert [len(example["phone"]) for example in examples] == [len(example["mfccs"]) for example in examples]
    phones = np.array(TIMIT_PHONES)[np.concatenate([example["phone"] for example in examples])]
    assert np.isin(phones, SUNG_PHONES).mean() > 0.5


def test_class_indices_give_phone_position_and_neighbors():
    labels = Labels(np.array([0, 0.3, 0.6, 0.9]), np.array([5, 7, 9]))
    class_indices = compute_class_indices(labels, np.array([-1, 0.31, 0.59, 0.75]))
    assert {name: indices.tolist() for name, indices in class_indices.items()} == {
        "phone": [0, 7, 7, 9],
        "third": [0, 7 * PHONE_POSITION_COUNT, 7 * PHONE_POSITION_COUNT + 2, 9 * PHONE_POSITION_COUNT + 1],
        "previous": [0, 5, 5, 7],
        "next": [0, 9, 9, 0],
    }


def test_invalid_files_are_reported_and_skipped_before_training(cli, tiny):
    Path("corpus/john/02.phn").write_text("0 100 nonsense")
    Path("corpus/cori/01.opus").write_text("not audio")
    result = cli("train1", "tiny")
    assert result.status == 0
    assert "02.phn, line 1: unknown phone" in result.stderr
    assert "01.opus: not audio" in result.stderr
    assert result.stderr.index("Left out: 2") < result.stderr.index("Starting")
