"""Removes the speaker's accent and timbre from Net1's embedding, as far as they are a constant offset for each phone.

Net2 would reproduce them, so that its output would resemble the source speaker more and the voice less.
"""

from collections.abc import Sequence

import numpy as np

from ppgvc.networks.numpy_ops import normalize_frame_rms
from ppgvc.pipeline.content_encoder import Content
from ppgvc.text.phones import SILENCE_INDEX

MEAN_PENALTY_FRAMES = 1
OFFSET_PENALTY_FRAMES = 40  # A phone with this many frames loses half of its own offset.
SHARED_OFFSET_FEATURE = 3.0  # The offset that all phones share has a ninth of that penalty.


def compute_phone_means(contents: Sequence[Content]) -> np.ndarray:
    """Return the mean embedding of each phone in the speech of many speakers, (phones, embedding size)."""
    posteriors = np.concatenate([content.posteriors for content in contents])
    return _solve_ridge(posteriors, np.concatenate([content.embedding for content in contents]), MEAN_PENALTY_FRAMES)


def normalize_speaker(content: Content, phone_means: np.ndarray) -> np.ndarray:
    """Return the embedding of one speaker's `content` without its offsets from `phone_means`. Pauses are unchanged."""
    features = content.posteriors.copy()
    features[:, SILENCE_INDEX] = SHARED_OFFSET_FEATURE * (1 - features[:, SILENCE_INDEX])
    residuals = content.embedding - content.posteriors @ phone_means
    return normalize_frame_rms(content.embedding - features @ _solve_ridge(features, residuals, OFFSET_PENALTY_FRAMES))


def _solve_ridge(features: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    gram = features.T @ features + penalty * np.eye(features.shape[1], dtype=features.dtype)
    return np.linalg.solve(gram, features.T @ targets)
