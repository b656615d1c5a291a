"""Acoustic properties of speech that the shipped voices convert."""

from dataclasses import replace
from difflib import SequenceMatcher

import librosa
import numpy as np
import pytest
from scipy import ndimage
from swift_f0 import SwiftF0

import ppgvc
from ppgvc.storage.archive import NetworkSet
from ppgvc.storage.metadata import NET2
from ppgvc.voices.voice import Voice
from tests.support.recognition import transcribe_words
from tests.support.signals import SAMPLE_RATE, compute_rms

MAX_PEAK = np.float32(0.95)


def recognize_phones(voice, audio):
    """Return the index of Net1's most probable phone in each frame."""
    return voice.content_encoder.encode(audio).logits.argmax(axis=1)


def convert_with_metadata(voice, audio, **changes):
    net2 = voice.networks[NET2]
    modified_net2 = replace(net2, metadata=replace(net2.metadata, **changes))
    return Voice(NetworkSet(*voice.networks, modified_net2)).convert(audio, SAMPLE_RATE)[0]


def test_phones_and_their_timing_are_preserved(voice, clip):
    source_phones = recognize_phones(voice, clip)
    converted_phones = recognize_phones(voice, voice.convert(clip, SAMPLE_RATE)[0])
    agreement_by_lag = {lag: np.mean(source_phones == np.roll(converted_phones, lag)) for lag in range(-3, 4)}
    assert agreement_by_lag[0] > 0.8
    assert max(agreement_by_lag, key=agreement_by_lag.get) == 0


def test_independent_recognizer_finds_source_words(voice, clip):
    """Net2 is trained to satisfy Net1, so Net1 alone is no evidence of intelligibility."""
    source_words = transcribe_words(clip)
    converted_words = transcribe_words(voice.convert(clip, SAMPLE_RATE)[0])
    assert len(source_words) > 5
    assert SequenceMatcher(None, source_words, converted_words).ratio() > 0.8


def test_digital_silence_stays_zero(voice):
    assert not voice.convert(np.zeros(SAMPLE_RATE), SAMPLE_RATE)[0].any()


def test_room_tone_around_speech_stays_quiet(voice, clip):
    room_tone = np.random.default_rng(0).normal(0, 1e-3, 30 * SAMPLE_RATE)
    speech_start = 2 * SAMPLE_RATE
    converted, _ = voice.convert(np.concatenate([room_tone[:speech_start], clip, room_tone]), SAMPLE_RATE)
    speech_rms = compute_rms(converted[speech_start : speech_start + len(clip)])
    assert compute_rms(converted[:speech_start]) < speech_rms / 30
    assert compute_rms(converted[-29 * SAMPLE_RATE :]) < speech_rms / 30


@pytest.mark.parametrize("name", ["slt", "bdl", "kathleen24", "flemish24"])
def test_noise_at_40_db_snr_stays_quiet_after_speech(name, clip):
    speech = np.pad(clip, (0, 10 * SAMPLE_RATE))
    noise = np.random.default_rng(0).normal(0, clip.std() / 100, len(speech))
    converted, _ = ppgvc.load(name).convert(speech + noise, SAMPLE_RATE)
    assert converted[-9 * SAMPLE_RATE :].std() < converted[: len(clip)].std() / 50


def test_whisper_stays_unvoiced_and_audible(voice, clip):
    n_fft = 64  # too short to resolve harmonics
    envelope = ndimage.uniform_filter1d(np.abs(librosa.stft(np.diff(clip), n_fft=n_fft)), 25)
    noise = librosa.stft(np.random.default_rng(0).normal(size=len(clip) - 1), n_fft=n_fft)
    whisper = librosa.istft(envelope * noise)
    converted, _ = voice.convert(whisper, SAMPLE_RATE)
    assert np.mean(SwiftF0().detect(converted, SAMPLE_RATE).confidence > 0.7) < 0.05
    assert compute_rms(converted) > compute_rms(whisper) / 2


@pytest.mark.parametrize("gain", [0.003, 1, 30])
def test_output_level_without_dynamics_is_independent_of_input_level(voice, clip, gain):
    converted, _ = voice.convert(np.clip(gain * clip, -1, 1), SAMPLE_RATE, dynamics=0)
    assert np.abs(converted).max() <= MAX_PEAK
    assert 0.03 < compute_rms(converted) < 0.12


def test_griffin_lim_refines_net2_phase_slightly(voice, clip):
    unrefined, _ = voice.convert(clip, SAMPLE_RATE, griffin_lim=0)
    refined, _ = voice.convert(clip, SAMPLE_RATE, griffin_lim=2)
    assert len(refined) == len(unrefined)
    assert 0.8 < np.corrcoef(unrefined, refined)[0, 1] < 0.9999


def test_embedding_gain_increases_spectral_variance(voice, clip):
    def measure_mfcc_std(embedding_gain):
        converted = convert_with_metadata(voice, clip, embedding_gain=embedding_gain)
        return librosa.feature.mfcc(y=converted, sr=SAMPLE_RATE, n_mfcc=13)[1:].std(axis=1).mean()

    assert measure_mfcc_std(0.75) < measure_mfcc_std(1) < measure_mfcc_std(1.25)


def test_consonant_strength_reduces_distance_to_source_stops(voice, clip):
    phones = np.array(voice.content_encoder.phones)[recognize_phones(voice, clip)]
    is_stop = np.isin(phones, list("ptkbdg"))

    def extract_stop_spectra(audio):
        mel = librosa.feature.melspectrogram(y=audio, sr=SAMPLE_RATE, n_fft=400, hop_length=160, n_mels=12)
        return np.log(mel + 1e-3 * mel.mean(axis=1, keepdims=True))[:, is_stop]

    def measure_distance(strength):
        converted = convert_with_metadata(voice, clip, consonant_strength=strength)
        return (extract_stop_spectra(converted) - extract_stop_spectra(clip)).std(axis=1).mean()

    assert measure_distance(0) > measure_distance(0.5) > measure_distance(1)
