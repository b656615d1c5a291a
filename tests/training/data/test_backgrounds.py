from pathlib import Path

import numpy as np
import pytest

from ppgvc.config.schema import Settings
from ppgvc.dsp.levels import REFERENCE_SPEECH_RMS
from ppgvc.errors import InputError
from ppgvc.training.data import noise
from ppgvc.training.data.music import synthesize_music
from ppgvc.training.data.noise import BackgroundSampler
from tests.support.files import write_wav
from tests.support.signals import SAMPLE_RATE, compute_rms, make_tone


@pytest.mark.parametrize("seed", range(10))
def test_music_has_the_requested_length_and_unit_rms(seed):
    rng = np.random.default_rng(seed)
    sample_count = int(rng.integers(SAMPLE_RATE // 4, 3 * SAMPLE_RATE))
    music = synthesize_music(sample_count, rng)
    assert music.shape == (sample_count,)
    assert compute_rms(music) == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("seed", range(5))
def test_recorded_background_loops_at_an_snr_in_range(monkeypatch, seed):
    monkeypatch.setattr(noise, "MUSIC_PROBABILITY", 0)
    Path("noise").mkdir()
    write_wav(Path("noise/hiss.wav"), np.random.default_rng(0).normal(0, 0.1, 4000))
    background = BackgroundSampler(Settings(), "noise").sample_background(8000, np.random.default_rng(seed))
    snr_db = 20 * np.log10(REFERENCE_SPEECH_RMS / compute_rms(background))
    np.testing.assert_array_equal(background[:4000], background[4000:])
    assert noise.SNR_RANGE_DB[0] <= snr_db <= noise.SNR_RANGE_DB[1]


def test_recordings_are_drawn_in_proportion_to_their_durations(monkeypatch):
    monkeypatch.setattr(noise, "MUSIC_PROBABILITY", 0)
    Path("noise").mkdir()
    write_wav(Path("noise/short.wav"), make_tone(500, 0.5))
    write_wav(Path("noise/long.wav"), make_tone(2000, 2))
    sampler = BackgroundSampler(Settings(), "noise")
    rng = np.random.default_rng(0)
    spectra = np.abs(np.fft.rfft([sampler.sample_background(SAMPLE_RATE // 10, rng) for _ in range(200)]))
    assert np.mean(10 * spectra.argmax(axis=1) == 2000) == pytest.approx(0.8, abs=0.08)


def test_missing_noise_directory_is_named():
    with pytest.raises(InputError, match="nowhere: no such corpus"):
        BackgroundSampler(Settings(), "nowhere")


@pytest.mark.parametrize("seed", range(8))
def test_tone_is_steady_and_at_most_as_loud_as_speech(seed):
    tone = noise.synthesize_tone(SAMPLE_RATE, np.random.default_rng(seed))
    levels = tone.reshape(5, -1).std(axis=1)
    np.testing.assert_allclose(levels, levels.mean(), rtol=0.02)
    assert 0.07 < levels.mean() / REFERENCE_SPEECH_RMS < 1.01
