from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from ppgvc.config.schema import Settings, Train2
from ppgvc.corpora.clips import split_clips
from tests.support.files import write_wav
from tests.support.signals import SAMPLE_RATE, compute_rms


def test_long_recording_is_segmented_normalized_and_split_by_clip(clip):
    pause = np.random.default_rng(0).normal(0, 1e-4, 5 * SAMPLE_RATE)
    path = write_wav(Path("long.wav"), np.concatenate([pause, clip, pause, clip / 5, pause, np.tile(clip, 5), pause]))
    settings = Settings(train2=Train2(data="long.wav"))

    split = split_clips([path], settings)

    assert len(split.test) == 1
    segments = sorted(split.train + split.test)
    for earlier, later in pairwise(segments):
        assert earlier.stop_frame <= later.start_frame
    durations_seconds = [segment.duration_seconds for segment in segments]
    assert max(durations_seconds) <= 10
    assert sum(durations_seconds) == pytest.approx(7 * len(clip) / SAMPLE_RATE, rel=0.1)
    for segment in segments:
        assert 0.05 < compute_rms(segment.load_audio(settings)) < 0.075


@pytest.mark.parametrize("seed", range(4))
def test_longer_of_two_clips_is_trained_on(clip, seed):
    path = Path("talk.wav")
    write_wav(path, np.concatenate([clip[:SAMPLE_RATE], np.zeros(3 * SAMPLE_RATE), clip[: 3 * SAMPLE_RATE]]))
    split = split_clips([path], Settings(seed=seed, train2=Train2(data=str(path))))
    (train_clip,), (test_clip,) = split
    assert train_clip.duration_seconds > test_clip.duration_seconds
