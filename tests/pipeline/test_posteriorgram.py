"""`Voice.analyze` and its time axis."""

import numpy as np
import pytest
import soxr

from ppgvc.dsp.mfcc import compute_mfccs
from ppgvc.errors import InputError
from ppgvc.pipeline.posteriorgram import analyze_recording
from tests.support.signals import SAMPLE_RATE


@pytest.mark.parametrize(("sample_count", "rate"), [(1, 16_000), (160, 16_000), (4409, 44_100), (12_345, 8000)])
def test_every_array_has_one_row_for_each_hop(voice, sample_count, rate):
    analysis = voice.analyze(np.random.default_rng(0).normal(0, 0.1, (sample_count, 2)), rate)
    frame_count = 1 + 100 * sample_count // rate
    np.testing.assert_allclose(analysis.times_seconds, np.arange(frame_count) / 100)
    assert analysis.posteriors.shape == (frame_count, len(analysis.phones))
    assert analysis.embedding.shape == (frame_count, 64)
    assert analysis.f0_hz.shape == analysis.confidence.shape == (frame_count,)
    np.testing.assert_allclose(analysis.posteriors.sum(axis=1), 1, rtol=1e-4)


def test_f0_has_time_and_frequency_of_harmonic_tone(voice):
    times_seconds = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    tone = sum(np.sin(2 * np.pi * 150 * harmonic * times_seconds) / harmonic for harmonic in range(1, 12))
    analysis = voice.analyze(np.pad(0.1 * tone, SAMPLE_RATE // 2), SAMPLE_RATE)
    is_voiced = analysis.f0_hz > 0
    np.testing.assert_allclose(analysis.times_seconds[is_voiced][[0, -1]], [0.5, 1.0], atol=0.031)
    assert np.median(analysis.f0_hz[is_voiced]) == pytest.approx(150, rel=0.01)


def test_phones_are_aligned_with_net1_at_any_sample_rate(voice, clip):
    audio = clip[: 3 * SAMPLE_RATE]
    encoder = voice.content_encoder
    mfccs = compute_mfccs(audio, encoder.features, encoder.mel_bank)
    expected = encoder.encode_mfccs(mfccs, is_live=True).logits.argmax(axis=1)
    analysis = voice.analyze(soxr.resample(audio, SAMPLE_RATE, 44_100), 44_100)
    assert np.mean(analysis.posteriors.argmax(axis=1) == expected) > 0.93


def test_block_sizes_do_not_change_result(voice, clip):
    audio = clip[: 2 * SAMPLE_RATE]
    blocks = np.split(audio, np.sort(np.random.default_rng(0).integers(len(audio), size=9)))
    analysis = analyze_recording(voice.models, blocks, SAMPLE_RATE)
    assert np.abs(analysis.posteriors - voice.analyze(audio, SAMPLE_RATE).posteriors).mean() < 1e-3


def test_empty_audio_is_an_error(voice):
    with pytest.raises(InputError, match="at least one sample"):
        voice.analyze(np.zeros(0), SAMPLE_RATE)
