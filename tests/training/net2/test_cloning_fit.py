import numpy as np
import pytest

from ppgvc.config.schema import Settings
from ppgvc.storage.metadata import NET1
from ppgvc.training.backend import tf
from ppgvc.training.net2.cloning_fit import BaseOutput, CloningFit
from ppgvc.training.net2.losses import synthesize_waveforms
from ppgvc.training.net2.variants import SourceFilterVariant

CROP_COUNT = 3
FRAME_COUNT = 150
HIDDEN_SIZE = 4
SOURCE_CONTROL = 0.5


@pytest.mark.parametrize("seed", range(2))
def test_each_speaker_gets_the_gain_of_its_own_other_crops(voice, clip, seed):
    rng = np.random.default_rng(seed)
    net1 = voice.networks[NET1]
    grid = voice.grid
    example = SourceFilterVariant(Settings(), net1).make_targets(
        np.zeros(FRAME_COUNT * grid.hop, np.float32), np.full(FRAME_COUNT, 7.0), rng
    )
    content = voice.content_encoder.encode(clip)
    speech_embedding = content.embedding[content.posteriors[:, 0].argmin()]
    example["inputs"] = np.tile(np.append(speech_embedding, 0), (FRAME_COUNT, 1))
    example["mask"] = np.ones(FRAME_COUNT)
    batch = {name: tf.constant(np.stack([array] * 2 * CROP_COUNT), tf.float32) for name, array in example.items()}
    controls = tf.zeros((2 * CROP_COUNT, FRAME_COUNT, 3 * grid.bins))
    # The first crop is louder than the others of its speaker, and must not see that itself.
    log_gains = np.array([2, 1, 1, -1, -1, -1], np.float32)
    audio = synthesize_waveforms(controls, batch, grid).generated * np.exp(log_gains)[:, None]
    batch["audio"] = tf.reshape(audio, batch["audio"].shape)
    hidden = tf.constant(rng.standard_normal((2 * CROP_COUNT, FRAME_COUNT, HIDDEN_SIZE)), tf.float32)
    source = BaseOutput(controls + SOURCE_CONTROL, hidden[::-1])

    adapted = CloningFit(grid, net1, CROP_COUNT).adapt_controls(BaseOutput(controls, hidden), source, batch).numpy()

    correction = adapted - SOURCE_CONTROL
    mean_log_gains = correction[..., : 2 * grid.bins].mean(axis=(1, 2))
    np.testing.assert_allclose(mean_log_gains[[0, 3, 4, 5]], [1, -1, -1, -1], atol=0.05)
    assert mean_log_gains[1] > 1.4
    assert not correction[..., 2 * grid.bins :].any()
