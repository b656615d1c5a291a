import numpy as np
import pytest

from ppgvc.dsp.limiter import LIMITER_CEILING, LIMITER_KNEE, PeakLimiter
from tests.support.signals import SAMPLE_RATE, compute_rms, split_into_random_blocks

SINE = np.sin(2 * np.pi * 200 * np.arange(SAMPLE_RATE) / SAMPLE_RATE).astype(np.float32)


def make_bursts(rng):
    gains = rng.lognormal(-2, 1.5, 20).repeat(SAMPLE_RATE // 10)
    return (gains * rng.standard_normal(len(gains))).astype(np.float32)


@pytest.mark.parametrize("seed", range(4))
def test_output_stays_under_ceiling(seed):
    output = PeakLimiter(SAMPLE_RATE).push(make_bursts(np.random.default_rng(seed)))
    assert np.abs(output).max() <= np.float32(LIMITER_CEILING)


@pytest.mark.parametrize("seed", range(4))
def test_output_is_independent_of_block_size(seed):
    rng = np.random.default_rng(seed)
    audio = make_bursts(rng)
    limiter = PeakLimiter(SAMPLE_RATE)
    streamed = np.concatenate([limiter.push(block) for block in split_into_random_blocks(audio, rng, 500)])
    np.testing.assert_allclose(streamed, PeakLimiter(SAMPLE_RATE).push(audio), atol=1e-5)


def test_signal_under_knee_is_unchanged():
    audio = 0.99 * LIMITER_KNEE * SINE
    np.testing.assert_array_equal(PeakLimiter(SAMPLE_RATE).push(audio), audio)


def test_loud_tone_is_scaled_without_distortion():
    steady = slice(SAMPLE_RATE // 10, None)
    output = PeakLimiter(SAMPLE_RATE).push(3 * SINE)[steady]
    assert compute_rms(output - LIMITER_CEILING * SINE[steady]) < 0.01


def test_gain_recovers_after_a_peak():
    audio = 0.1 * SINE
    audio[0] = 1.5
    np.testing.assert_allclose(PeakLimiter(SAMPLE_RATE).push(audio)[-1000:], audio[-1000:], atol=1e-6)
