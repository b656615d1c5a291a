import numpy as np
import pytest

from ppgvc.pipeline.level_follower import REFERENCE_POWER, LevelFollower
from tests.pipeline.support import convert_signal, measure_gain_db
from tests.support.signals import SAMPLE_RATE, compute_rms, split_into_random_blocks

ASIDE_GAIN = 0.05
MIN_SPEECH_FRACTION = 0.75


@pytest.mark.parametrize("is_live", [False, True])
def test_each_second_of_speech_keeps_source_level(voice, clip, is_live):
    source = np.concatenate([clip, ASIDE_GAIN * clip])
    converted = convert_signal(voice, source, is_live)
    errors_db = []
    for passage_start in (0, len(clip)):
        for start in range(passage_start, passage_start + len(clip) - SAMPLE_RATE, SAMPLE_RATE // 8):
            second = slice(start, start + SAMPLE_RATE)
            block_rms = clip[start - passage_start :][:SAMPLE_RATE].reshape(20, -1).std(axis=1)
            if np.mean(block_rms > compute_rms(clip) / 10) >= MIN_SPEECH_FRACTION:
                errors_db.append(measure_gain_db(source[second], converted[second]))
    assert len(errors_db) > 40
    assert np.abs(errors_db).max() < 2


def test_half_dynamics_halves_level_difference(voice, clip):
    loud, _ = voice.convert(clip, SAMPLE_RATE, dynamics=0.5)
    quiet, _ = voice.convert(clip / 100, SAMPLE_RATE, dynamics=0.5)
    assert measure_gain_db(loud, quiet) == pytest.approx(-20, abs=0.5)


def test_floats_in_range_of_int16_are_not_saturated(voice, clip):
    converted, _ = voice.convert(32768 * clip, SAMPLE_RATE)
    assert 0.03 < compute_rms(converted) < 0.2
    assert np.mean(np.abs(converted) > 0.9) < 1e-3


def test_loud_background_in_pause_is_not_matched():
    is_pause = np.arange(600) >= 100
    output_power = np.where(is_pause, 1e-4, 1) * REFERENCE_POWER
    gain = LevelFollower(10).push(np.full(600, 0.01), output_power, is_pause.astype(float), dynamics=1)
    assert gain[is_pause].max() < 1.05 * gain[99]


@pytest.mark.parametrize("seed", range(3))
def test_gain_is_independent_of_block_size(seed):
    rng = np.random.default_rng(seed)
    frames = np.stack([*rng.lognormal(-8, 3, (2, 300)), rng.random(300)], axis=1)
    follower = LevelFollower(10)
    streamed = [follower.push(*block.T, dynamics=1) for block in split_into_random_blocks(frames, rng, 9)]
    np.testing.assert_allclose(np.concatenate(streamed), LevelFollower(10).push(*frames.T, dynamics=1), rtol=1e-6)
