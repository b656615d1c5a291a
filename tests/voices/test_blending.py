from dataclasses import replace

import numpy as np
import pytest

import ppgvc
from ppgvc.dsp.stft import Grid
from ppgvc.storage.archive import NetworkSet
from ppgvc.storage.metadata import NET1, NET2
from ppgvc.storage.registry import load_shipped_base
from ppgvc.voices.adaptation import adapt_weights_to_speaker
from ppgvc.voices.blending import MAX_BOOSTED_EMBEDDING_GAIN
from tests.support.signals import SAMPLE_RATE


def replace_net2(voice, **changes):
    return ppgvc.Voice(NetworkSet(*voice.networks, replace(voice.networks[NET2], **changes)))


def replace_shape(voice, arrays, **changes):
    settings = voice.networks[NET2].settings
    return replace_net2(voice, settings=replace(settings, net2=replace(settings.net2, **changes)), arrays=arrays)


def test_blend_speaks_at_weighted_geometric_mean_f0(cli, voice, clip):
    assert cli("blend", "mix", "slt=3", "bdl=1").status == 0
    blend = ppgvc.load("mix")
    expected_log2_f0 = 0.75 * voice.f0_range.mean_log2_f0 + 0.25 * ppgvc.load("bdl").f0_range.mean_log2_f0
    assert blend.f0_range.mean_log2_f0 == pytest.approx(expected_log2_f0)
    track = voice.f0_tracker.track(blend.convert(clip, SAMPLE_RATE)[0])
    assert track.log2_f0[track.is_voiced].mean() == pytest.approx(expected_log2_f0, abs=0.1)
    assert "A blend of 75% slt and 25% bdl" in cli("voices").stdout


def test_embedding_gain_is_boosted_without_compounding(voice):
    blend = ppgvc.blend({voice: 1, "bdl": 1})
    assert blend.generator.metadata.embedding_gain > voice.generator.metadata.embedding_gain
    nested_blend = ppgvc.blend({blend: 1, voice: 1})
    assert nested_blend.generator.metadata.embedding_gain <= MAX_BOOSTED_EMBEDDING_GAIN


def test_zero_weight_gives_other_parent(voice):
    assert ppgvc.blend({voice: 1, "bdl": 0}).networks[NET2].digest == voice.networks[NET2].digest


def test_blend_of_two_sample_rates_has_higher_rate_and_same_level(voice, clip):
    grid = Grid(24_000, voice.grid.hop_ms)
    arrays = adapt_weights_to_speaker(voice.networks[NET2], voice.networks[NET1], grid, 0, np.zeros(grid.bins))
    wideband_voice = replace_shape(voice, arrays, sample_rate=grid.rate)
    blended_voice = ppgvc.blend({voice: 0.6, wideband_voice: 0.4})
    audio, rate = blended_voice.convert(clip, SAMPLE_RATE, dynamics=0)
    # A blend has a higher embedding gain than its parents, which also raises the level.
    reference_voice = replace_net2(wideband_voice, metadata=blended_voice.networks[NET2].metadata)
    assert rate == grid.rate
    assert audio.std() == pytest.approx(reference_voice.convert(clip, SAMPLE_RATE, dynamics=0)[0].std(), rel=0.02)


def test_unrelated_weights_are_refused(voice):
    rng = np.random.default_rng(0)
    arrays = {name: rng.permuted(array) for name, array in voice.networks[NET2].arrays.items()}
    with pytest.raises(ppgvc.InputError, match="same base"):
        ppgvc.blend({voice: 1, replace_net2(voice, arrays=arrays): 1})


def test_different_architecture_is_refused(voice):
    with pytest.raises(ppgvc.InputError, match=r"differ in net2\.blocks: 6 and 5"):
        ppgvc.blend({voice: 1, replace_shape(voice, voice.networks[NET2].arrays, blocks=5): 1})


def test_different_net1_is_refused(voice):
    net1 = voice.networks[NET1]
    net1 = replace(net1, metadata=replace(net1.metadata, replaces=""))
    net2 = voice.networks[NET2]
    net2 = replace(net2, metadata=replace(net2.metadata, embedding_space=net1.digest))
    with pytest.raises(ppgvc.InputError, match="different Net1s"):
        ppgvc.blend({voice: 1, ppgvc.Voice(NetworkSet(*voice.networks, net1, net2)): 1})


def test_multi_speaker_base_is_refused(voice):
    with pytest.raises(ppgvc.InputError, match="multi-speaker"):
        ppgvc.blend({voice: 1, ppgvc.Voice(NetworkSet(*voice.networks, load_shipped_base())): 1})


@pytest.mark.parametrize(
    ("parts", "expected_message"),
    [
        (["slt=1"], "at least two"),
        (["slt", "bdl=1"], "VOICE=WEIGHT"),
        (["slt=-1", "bdl=2"], "weight of 'slt'"),
        (["slt=nan", "bdl=2"], "weight of 'slt'"),
        (["slt=0", "bdl=0"], "above 0"),
    ],
)
def test_invalid_parts_are_refused(cli, parts, expected_message):
    assert expected_message in cli("blend", "mix", *parts).stderr
