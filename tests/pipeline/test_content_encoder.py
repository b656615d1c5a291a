import numpy as np
import pytest

import ppgvc
from ppgvc.dsp.mfcc import compute_mel_power
from ppgvc.pipeline.content_encoder import Net1Stream
from tests.support.files import REPOSITORY_DIRECTORY


@pytest.fixture
def encoder():
    """A Net1 with `file_delay_ms`."""
    return ppgvc.load(REPOSITORY_DIRECTORY / "tests" / "formats" / "voice-2.npz").content_encoder


def test_only_the_network_for_files_looks_further_ahead(encoder):
    mfccs = np.random.default_rng(0).normal(size=(80, encoder.features.n_mfcc)).astype(np.float32)
    modified = np.concatenate([mfccs[:40], mfccs[40:] + 1])

    def find_first_changed_frame(is_live):
        original, changed = (encoder.encode_mfccs(frames, is_live).embedding for frames in (mfccs, modified))
        return np.flatnonzero((original != changed).any(axis=1))[0]

    assert find_first_changed_frame(is_live=True) == 36
    assert find_first_changed_frame(is_live=False) == 24


def test_stream_for_files_flushes_its_further_delay(encoder, clip):
    mel_power = compute_mel_power(clip, encoder.features, encoder.mel_bank)
    live, file = (Net1Stream(encoder, is_live).push(clip, mel_power, is_last=True) for is_live in (True, False))
    assert len(file.embedding) == len(live.embedding)
