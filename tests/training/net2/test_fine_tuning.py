"""Voices that start from a pretrained Net2."""

import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soxr

import ppgvc
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.config.schema import Train2
from ppgvc.config.validation import apply_overrides
from ppgvc.dsp.stft import Grid
from ppgvc.networks.architecture import get_net2_grid
from ppgvc.storage.archive import NetworkSet
from ppgvc.storage.metadata import F0_TRACKER, NET1, NET2
from ppgvc.storage.registry import load_shipped_base, load_shipped_network
from ppgvc.voices.adaptation import SPEAKER_WEIGHT_PREFIX, adapt_weights_to_speaker, get_output_rows
from ppgvc.voices.voice import Voice
from tests.support.files import write_wav
from tests.support.recognition import compute_word_agreement
from tests.support.signals import SAMPLE_RATE, compute_rms
from tests.training.support import load_logdir_network

MIN_WORD_AGREEMENT = 0.6


def convert_to_16_khz(voice, audio):
    converted, sample_rate = voice.convert(audio, SAMPLE_RATE)
    return soxr.resample(converted, sample_rate, SAMPLE_RATE)


def compute_phone_agreement(voice, source, converted):
    """Return the fraction of frames in which the voice's Net1 predicts the same phone."""
    source_phones = voice.content_encoder.encode(source).logits.argmax(axis=1)
    converted_phones = voice.content_encoder.encode(converted).logits.argmax(axis=1)
    return np.mean(source_phones == converted_phones)


def write_wideband_recording(path):
    """Join several utterances, and add modulated noise that has energy above 8 kHz."""
    utterances = [ppgvc.read_audio(source)[0] for source in sorted(DEMO_CORPUS_DIRECTORY.glob("cori/0*.opus"))]
    speech = np.concatenate([np.pad(utterance, 24_000) for utterance in utterances])
    noise = np.random.default_rng(0).normal(0, 0.1, len(speech)) * np.abs(speech)
    ppgvc.write_audio(path, (speech + noise).astype(np.float32), 48_000)


def create_base_voice(sample_rate):
    """Return the shipped base, adapted to `sample_rate` without training."""
    base = load_shipped_base()
    net1 = load_shipped_network(NET1)
    grid = Grid(sample_rate, 10)
    arrays = adapt_weights_to_speaker(base, net1, grid, np.log2(base.metadata.mean_f0_hz), np.zeros(grid.bins))
    settings = apply_overrides(base.settings, {"net2.sample_rate": sample_rate})
    return Voice(NetworkSet(net1, load_shipped_network(F0_TRACKER), replace(base, settings=settings, arrays=arrays)))


def test_wideband_file_gives_intelligible_24_khz_voice_after_three_steps(cli, clip):
    write_wideband_recording("my talk.mp3")
    flags = ("--steps", 3, "--logdir", "my runs", "--hparams", "train2.batch_size=2")
    result = cli("train2", "mine", "--data", "my talk.mp3", *flags)
    assert result.status == 0
    assert "at 24 kHz" in result.stderr
    assert "scratch" not in result.stderr
    output_fields = dict(line.split(": ") for line in result.stdout.splitlines())
    assert "mcd" in output_fields["Held out"]
    sample, _ = ppgvc.read_audio(output_fields["Listen"])
    assert compute_rms(sample) > 0.01

    write_wav(Path("in.wav"), clip)
    _, *next_arguments = shlex.split(output_fields["Next"])
    assert cli(*next_arguments).status == 0
    _, output_rate = ppgvc.read_audio("out.wav")
    assert output_rate == 24_000

    voice = ppgvc.load("mine", "my runs")
    converted = convert_to_16_khz(voice, clip)
    assert compute_phone_agreement(voice, clip, converted) > 0.7
    assert compute_word_agreement(clip, converted) > MIN_WORD_AGREEMENT
    assert voice.networks[NET2].metadata.embedding_gain == Train2().code_gain
    assert voice.networks[NET2].metadata.consonant_strength == Train2().consonants


@pytest.mark.parametrize("sample_rate", [24_000, 48_000])
def test_base_keeps_level_and_intelligibility_at_higher_sample_rate(clip, sample_rate):
    expected = convert_to_16_khz(create_base_voice(SAMPLE_RATE), clip)
    voice = create_base_voice(sample_rate)
    converted = convert_to_16_khz(voice, clip)
    assert compute_rms(converted) == pytest.approx(compute_rms(expected), rel=0.15)
    assert compute_phone_agreement(voice, clip, converted) > 0.75
    assert compute_word_agreement(clip, converted) > MIN_WORD_AGREEMENT


def test_training_starts_from_clone_of_its_data_and_archives_cloned_voice(cli, tiny):
    assert cli("clone", "mine", "corpus/john").status == 0
    clone = load_logdir_network("mine/voice.npz", NET2)
    overrides = "train2={batch_size: 1, crop_seconds: 0.5, tuning_rate: 0, adversarial_from: 1, augment: false}"
    result = cli("train2", "mine", "--data", "corpus/john", "--steps", 1, "--hparams", overrides)
    assert result.status == 0
    assert load_logdir_network("mine/train2.old1/voice.npz", NET2).digest == clone.digest
    # The clone's change to the base's output layer, within the band that every sample rate has.
    base = load_shipped_base()
    kernels = [
        get_output_rows(network.arrays, 1, get_net2_grid(network.settings.net2, load_shipped_network(NET1)).bins)
        for network in (base, clone, load_logdir_network("mine/voice.npz", NET2))
    ]
    base_kernel, clone_kernel, trained_kernel = (kernel[:-1, ..., :100].ravel() for kernel in kernels)
    assert np.corrcoef(clone_kernel - base_kernel, trained_kernel - base_kernel)[0, 1] > 0.5


def write_unvoiced_recording(path):
    rng = np.random.default_rng(0)
    envelope = np.tile(np.repeat([0.1, 1e-4], [SAMPLE_RATE // 2, SAMPLE_RATE // 5]), 16)
    write_wav(path, envelope * rng.standard_normal(len(envelope)))


def test_speaker_without_voiced_speech_is_skipped_among_many(cli, tiny):
    write_unvoiced_recording(Path("corpus/hiss/1.wav"))
    write_unvoiced_recording(Path("corpus/hiss/2.wav"))
    result = cli("train2", "tiny", "--data", "corpus", "--steps", 1, "--hparams", "train2.many_speakers=true")
    assert result.status == 0
    assert "Skipping speaker 'hiss'" in result.stderr
    assert list(load_logdir_network("tiny/voice.npz", NET2).metadata.speaker_f0_hz) == ["cori", "john", "ljspeech"]


def test_corpus_without_voiced_speech_is_refused(cli, tiny):
    write_unvoiced_recording(Path("hiss.wav"))
    assert "hiss.wav: contains no voiced speech" in cli("train2", "tiny", "--data", "hiss.wav").stderr


def test_base_for_cloning_keeps_its_biases_and_trains_through_the_fit(cli, tiny):
    overrides = "train2={many_speakers: true, cloning_crops: 3, batch_size: 2, crop_seconds: 1, adversarial_from: 0}"
    result = cli("train2", "mine", "--data", "corpus", "--init", "base", "--steps", 2, "--hparams", overrides)
    assert result.status == 0
    base = load_shipped_base()
    trained = load_logdir_network("mine/voice.npz", NET2)
    assert trained.metadata.speaker_f0_hz == base.metadata.speaker_f0_hz
    change = np.abs(trained.arrays["block0/mix/kernel"] - base.arrays["block0/mix/kernel"]).max()
    assert 0 < change < 0.02


def test_base_for_cloning_needs_many_speakers(cli, tiny):
    result = cli("train2", "tiny", "--hparams", "train2.cloning_crops=4")
    assert "train2.cloning_crops=4 needs train2.many_speakers=true" in result.stderr


def test_voice_inherits_biases_of_nearest_speaker_in_multi_speaker_base(cli, tiny):
    assert cli("train2", "tiny", "--data", "corpus", "--hparams", "train2.many_speakers=true").status == 0
    base = load_logdir_network("tiny/voice.npz", NET2)
    speakers = list(base.metadata.speaker_f0_hz)
    assert speakers == ["cori", "john", "ljspeech"]
    assert "train2.many_speakers was True" in cli("train2", "tiny", "--data", "corpus").stderr

    overrides = "train2={tuning_rate: 0, refit: false}"
    assert cli("train2", "other", "--init", "tiny", "--steps", 1, "--hparams", overrides).status == 0
    weights = load_logdir_network("other/voice.npz", NET2).arrays
    shared_bias = base.arrays["output/bias"] + base.arrays["speakers/output/bias"]
    speaker_bias = base.arrays["speakers/output/kernel"][0, speakers.index("john")]
    np.testing.assert_allclose(weights["output/bias"], shared_bias + speaker_bias, atol=0.02)
    assert not any(name.startswith(SPEAKER_WEIGHT_PREFIX) for name in weights)
