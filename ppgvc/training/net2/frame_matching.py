"""Makes one speaker's embeddings resemble those of another, frame by frame, as in the prematching of kNN-VC."""

import numpy as np
from scipy import ndimage

from ppgvc.networks.numpy_ops import normalize_frame_rms
from ppgvc.voices.spectral_fitting import split_into_blocks

NEIGHBOR_COUNT = 3
SHIFT_SMOOTHING_FRAMES = 1.5  # the standard deviation of a Gaussian window


def match_frames(embedding: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Replace each row of `embedding` by the mean of its NEIGHBOR_COUNT nearest `candidates`, which have unit RMS."""
    neighbor_count = min(NEIGHBOR_COUNT, len(candidates))
    means = []
    for block in split_into_blocks(len(embedding)):
        indices = np.argpartition(embedding[block] @ candidates.T, -neighbor_count)[:, -neighbor_count:]
        means.append(candidates[indices].mean(axis=1))
    return np.concatenate(means)


def shift_to_matches(embedding: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    """Move (frames, values) toward `match_frames` by a smoothed shift, which keeps its fast changes, at unit RMS."""
    shift = match_frames(embedding, candidates) - embedding
    return normalize_frame_rms(embedding + ndimage.gaussian_filter1d(shift, SHIFT_SMOOTHING_FRAMES, axis=0))
