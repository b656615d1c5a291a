import pickle
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import ppgvc
from ppgvc.config.loader import load_case
from ppgvc.pipeline.frames import AcousticFrames
from ppgvc.pipeline.synthesis import SynthesisStream
from ppgvc.storage.archive import NetworkSet, save_networks
from ppgvc.storage.metadata import NET1, NET2
from ppgvc.storage.registry import load_voice_networks
from tests.support.signals import SAMPLE_RATE

VOICE_PATH = Path("logdir/mine/voice.npz")
FORMAT_1_VOICE_PATH = Path(__file__).parents[1] / "formats" / "voice-1.npz"


@pytest.fixture
def networks():
    """Return a copy of the shipped slt voice that a test may modify."""
    return load_voice_networks(load_case("slt"))


def assert_load_fails(networks, message):
    save_networks(VOICE_PATH, *networks)
    with pytest.raises(ppgvc.InputError, match=rf"voice\.npz: .*{message}"):
        ppgvc.load("mine")


def test_missing_weight_is_rejected(networks):
    del networks[NET2].arrays["block0/mix/bias"]
    assert_load_fails(networks, "lack 'block0/mix/bias'")


def test_weight_of_wrong_shape_is_rejected(networks):
    networks[NET2].arrays["stem/bias"] = np.zeros(3)
    assert_load_fails(networks, "'stem/bias' has shape")


@pytest.mark.parametrize("name", ["stem/bias", "output/bias"])
def test_non_finite_weight_is_rejected(networks, name):
    networks[NET2].arrays[name].fill(np.nan)
    assert_load_fails(networks, "not finite")


def test_net1_digest_mismatch_is_rejected(networks):
    net1 = replace(networks[NET1], metadata=replace(networks[NET1].metadata, replaces=""))
    assert_load_fails(NetworkSet(*networks, net1), "another Net1")


def test_missing_f0_tracker_is_rejected(networks):
    assert_load_fails([networks[NET1], networks[NET2]], "no .*tracker")


def test_trained_voice_uses_its_stored_mean_f0(networks):
    net2 = replace(networks[NET2], metadata=replace(networks[NET2].metadata, mean_f0_hz=128))
    save_networks(Path("logdir/slt/voice.npz"), *[net2 if stored.kind is NET2 else stored for stored in networks])
    assert ppgvc.load("slt").f0_range.mean_log2_f0 == 7


def test_networks_of_format_1_voice_keep_their_outputs(clip):
    """The expected values are those of the release that wrote the file."""
    VOICE_PATH.parent.mkdir(parents=True)
    shutil.copy(FORMAT_1_VOICE_PATH, VOICE_PATH)
    voice = ppgvc.load("mine")
    audio = clip[8000:24_000]
    embedding = voice.content_encoder.encode(audio).embedding
    frames = AcousticFrames(embedding, np.full(len(embedding), np.log2(120)), np.ones(len(embedding), np.float32))
    synthesized = SynthesisStream(voice.models).push(frames)[:14_400]
    levels_db = 20 * np.log10(synthesized.reshape(9, -1).std(axis=1))
    np.testing.assert_allclose(
        levels_db, [-25.2, -26.58, -40.07, -28.57, -28.54, -27.7, -23.87, -24.6, -28.41], atol=0.5
    )
    expected_log2_f0 = [6.8, 6.719, 6.761, 6.7, 6.564, 6.851]
    np.testing.assert_allclose(voice.f0_tracker.track(audio).log2_f0[::20], expected_log2_f0, atol=0.01)
    assert len(voice.convert(audio, SAMPLE_RATE)[0]) == len(audio)


def test_unpickled_voice_converts_identically(voice, clip):
    unpickled = pickle.loads(pickle.dumps(voice))
    np.testing.assert_array_equal(unpickled.convert(clip, SAMPLE_RATE)[0], voice.convert(clip, SAMPLE_RATE)[0])


def test_format_2_voice_runs_on_the_net1_that_replaces_its_own(clip):
    voice = ppgvc.load(FORMAT_1_VOICE_PATH.with_name("voice-2.npz"))
    assert voice.networks[NET1].digest != voice.networks[NET2].metadata.embedding_space
    assert len(voice.convert(clip, SAMPLE_RATE)[0]) == len(clip)
