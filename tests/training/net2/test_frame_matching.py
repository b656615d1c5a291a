import numpy as np
import pytest

from ppgvc.networks.numpy_ops import normalize_frame_rms
from ppgvc.training.net2.frame_matching import NEIGHBOR_COUNT, match_frames, shift_to_matches


@pytest.mark.parametrize("seed", range(3))
def test_each_frame_becomes_mean_of_nearest_candidates(seed):
    rng = np.random.default_rng(seed)
    embedding = rng.standard_normal((rng.integers(1, 1200), 8))
    candidates = normalize_frame_rms(rng.standard_normal((50, 8)))
    distances = np.linalg.norm(embedding[:, None] - candidates, axis=2)
    expected = candidates[distances.argsort()[:, :NEIGHBOR_COUNT]].mean(axis=1)
    np.testing.assert_allclose(match_frames(embedding, candidates), expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_shift_takes_constant_part_from_candidates_and_keeps_fast_changes(seed):
    own_mean, candidate, change = normalize_frame_rms(np.random.default_rng(seed).standard_normal((3, 64)))
    fast_changes = 0.1 * np.outer((-1) ** np.arange(100), change)
    shifted = shift_to_matches(own_mean + fast_changes, candidate[None])
    np.testing.assert_allclose(shifted[10:-10], normalize_frame_rms(candidate + fast_changes)[10:-10], atol=1e-3)
