from pathlib import Path

import numpy as np
import pytest

from ppgvc.config.loader import load_settings
from ppgvc.config.resources import DEMO_CORPUS_DIRECTORY
from ppgvc.dsp.stft import stft
from ppgvc.storage.archive import NetworkSet, load_networks
from ppgvc.storage.metadata import NET2
from ppgvc.storage.run_status import find_latest_checkpoint
from ppgvc.training.net2.output_refit import refit_output_layer
from ppgvc.training.net2.run_setup import is_refit_enabled
from ppgvc.voices.reference import load_reference
from ppgvc.voices.voice import Voice
from tests.support.signals import SAMPLE_RATE
from tests.training.support import load_logdir_network

OUTPUT_NAMES = {"output/kernel", "output/bias"}


def find_changed_names(network, other):
    return {name for name, array in network.arrays.items() if not np.allclose(array, other.arrays[name], 1e-3, 1e-3)}


def compute_mean_spectrum_db(voice, net2, audio):
    converted, _ = Voice(NetworkSet(*voice.networks, net2)).convert(audio, SAMPLE_RATE, dynamics=0)
    return 10 * np.log10(np.mean(np.abs(stft(converted, voice.grid)) ** 2, axis=0))


def test_refit_follows_recordings_in_low_band_only(voice, clip):
    reference = load_reference(sorted(DEMO_CORPUS_DIRECTORY.glob("ljspeech/0[1-4].opus")), voice.rate)
    louder_reference = reference._replace(clips=[2 * clip for clip in reference.clips])
    refitted, louder = (refit_output_layer(voice.networks, each) for each in (reference, louder_reference))
    assert find_changed_names(refitted, voice.networks[NET2]) == OUTPUT_NAMES

    change_db = compute_mean_spectrum_db(voice, louder, clip) - compute_mean_spectrum_db(voice, refitted, clip)
    frequencies_hz = voice.grid.frequencies_hz
    assert change_db[(frequencies_hz > 200) & (frequencies_hz < 1500)].mean() == pytest.approx(6, abs=1)
    assert change_db[(frequencies_hz > 4500) & (frequencies_hz < 7000)].mean() == pytest.approx(0, abs=1)


def test_voice_is_refitted_from_checkpoint_each_time_unless_disabled(cli, tiny):
    assert cli("train2", "tiny").status == 0
    checkpoint = load_networks(find_latest_checkpoint(Path("logdir/tiny/train2")))[NET2]
    refitted = load_logdir_network("tiny/voice.npz", NET2)
    assert find_changed_names(refitted, checkpoint) == OUTPUT_NAMES

    assert cli("train2", "tiny").status == 0
    assert load_logdir_network("tiny/voice.npz", NET2).digest == refitted.digest
    assert cli("train2", "tiny", "--hparams", "train2.refit=false").status == 0
    assert not find_changed_names(load_logdir_network("tiny/voice.npz", NET2), checkpoint)


@pytest.mark.parametrize(
    "overrides",
    [
        {"train2.many_speakers": True},
        {"net2.input": "posteriors"},
        {"net2.synthesis": "magnitude"},
        {"net2.step_ms": 20},
    ],
)
def test_refit_is_skipped_for_other_kinds_of_net2(overrides):
    assert is_refit_enabled(load_settings(None, {}))
    assert not is_refit_enabled(load_settings(None, overrides))


def test_voice_on_networks_with_longest_lookahead_is_refitted(cli, tiny, monkeypatch):
    monkeypatch.setattr("ppgvc.voices.reference_analysis._require_speech", lambda *_: 5.0)  # Net1 is nearly random.
    overrides = "net1.lookahead_ms=500,net2.lookahead_ms=500,net2.sample_rate=48000"
    for command in ("train1", "train2"):
        result = cli(command, "tiny", "--steps", 1, "--hparams", overrides)
        assert result.status == 0, result.stderr
    checkpoint = load_networks(find_latest_checkpoint(Path("logdir/tiny/train2")))[NET2]
    assert find_changed_names(load_logdir_network("tiny/voice.npz", NET2), checkpoint) == OUTPUT_NAMES
