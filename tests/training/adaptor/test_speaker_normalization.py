import numpy as np
import pytest

from ppgvc.networks.numpy_ops import normalize_frame_rms
from ppgvc.pipeline.content_encoder import Content
from ppgvc.text.phones import SILENCE_INDEX
from ppgvc.training.adaptor.speaker_normalization import compute_phone_means, normalize_speaker

PHONE_COUNT = 4
EMBEDDING_SIZE = 32
FRAME_COUNT = 2000


def make_content(embedding, phones):
    return Content(normalize_frame_rms(embedding), 50 * np.eye(PHONE_COUNT)[phones])


@pytest.mark.parametrize("seed", range(3))
def test_two_speakers_of_one_sentence_become_alike_and_keep_its_detail(seed):
    rng = np.random.default_rng(seed)
    phone_means = normalize_frame_rms(rng.standard_normal((PHONE_COUNT, EMBEDDING_SIZE)))
    phones = rng.integers(PHONE_COUNT, size=FRAME_COUNT)
    is_speech = phones != SILENCE_INDEX
    sentence = phone_means[phones] + rng.normal(0, 0.3, (FRAME_COUNT, EMBEDDING_SIZE))
    contents = [make_content(sentence + rng.normal(0, 0.3, phone_means.shape)[phones], phones) for _ in range(2)]

    for content in contents:
        normalized = normalize_speaker(content, phone_means)
        error_before, error_after = (
            np.mean((embedding - normalize_frame_rms(sentence))[is_speech] ** 2)
            for embedding in (content.embedding, normalized)
        )
        assert error_after < 0.05 * error_before
        np.testing.assert_allclose(normalized[~is_speech], content.embedding[~is_speech], atol=1e-4)


def test_phone_means_pool_speakers_and_are_zero_for_unseen_phones():
    phones = np.ones(FRAME_COUNT, int)
    embeddings = normalize_frame_rms(np.random.default_rng(0).standard_normal((2, EMBEDDING_SIZE)))
    means = compute_phone_means([make_content(np.tile(row, (FRAME_COUNT, 1)), phones) for row in embeddings])
    np.testing.assert_allclose(means[1], embeddings.mean(axis=0), atol=1e-2)
    np.testing.assert_allclose(means[[0, 2, 3]], 0, atol=1e-6)
