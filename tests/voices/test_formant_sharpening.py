import numpy as np
import pytest

from ppgvc.dsp.stft import Grid
from ppgvc.voices.formant_sharpening import FREQUENCY_RAMP_HZ, sharpen_formants

GRID = Grid(16_000, 10)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("sample_rate", [16_000, 24_000])
def test_mean_output_phase_and_low_band_are_unchanged(seed, sample_rate):
    grid = Grid(sample_rate, 10)
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((9, 3, grid.bins), np.float32)
    mean_hidden = rng.standard_normal(8, np.float32)
    sharpened = sharpen_formants(rows, mean_hidden, grid, 0.4)

    features = np.append(mean_hidden, 1)
    np.testing.assert_allclose(np.tensordot(features, sharpened, 1), np.tensordot(features, rows, 1), atol=1e-4)
    np.testing.assert_array_equal(sharpened[:, 2], rows[:, 2])
    is_low = grid.frequencies_hz <= FREQUENCY_RAMP_HZ[0]
    np.testing.assert_array_equal(sharpened[..., is_low], rows[..., is_low])
    assert not np.allclose(sharpened, rows, atol=0.01)


def test_formant_rises_and_its_flanks_fall():
    rows = np.zeros((2, 3, GRID.bins), np.float32)
    rows[0, :2] = np.exp(-0.5 * ((GRID.frequencies_hz - 3000) / 120) ** 2)
    harmonic_gain = sharpen_formants(rows, np.zeros(1), GRID, 0.4)[0, 0]
    assert GRID.frequencies_hz[harmonic_gain.argmax()] == 3000
    assert 1.2 < harmonic_gain.max() < 1.4
    assert harmonic_gain.min() < -0.03


def test_flat_spectrum_is_unchanged_up_to_its_edge():
    rows = np.full((2, 3, GRID.bins), 2, np.float32)
    np.testing.assert_allclose(sharpen_formants(rows, np.ones(1), GRID, 0.4), rows, atol=1e-3)
