import numpy as np

from ppgvc.pipeline.music_gate import MusicGate

CERTAIN = np.array([0, 0.9, 0.1, 0, 0, 0, 0, 0])
SILENT = np.eye(8)[0]
UNCERTAIN = np.array([0, *[1 / 7] * 7])


def compute_gain(posteriors, power=1.0, f0_confidence=0.0, is_live=True):
    gate = MusicGate(10, is_live)
    return gate.push(posteriors, np.full(len(posteriors), f0_confidence), np.resize(power, len(posteriors)))


def test_sustained_uncertainty_closes_gate_and_speech_reopens_it():
    gain = compute_gain(np.repeat([UNCERTAIN, CERTAIN], [300, 50], axis=0))
    assert gain[100:300].max() < 0.04
    assert gain[310:].min() == 1


def test_brief_uncertainty_within_speech_is_not_attenuated():
    assert compute_gain(np.repeat([CERTAIN, UNCERTAIN] * 5, 30, axis=0)).min() == 1


def test_uncertain_bursts_between_pauses_are_not_attenuated():
    assert compute_gain(np.tile(UNCERTAIN, (300, 1)), power=np.repeat([1, 1e-4], [20, 5])).min() == 1


def test_brief_dips_do_not_open_gate():
    gain = compute_gain(np.tile(UNCERTAIN, (300, 1)), power=np.repeat([1, 1e-4], [49, 1]))
    assert gain[100:].max() < 0.04


def test_note_that_is_read_as_silence_does_not_open_gate():
    posteriors = np.repeat([UNCERTAIN, SILENT, UNCERTAIN], 100, axis=0)
    gain = compute_gain(posteriors, f0_confidence=np.repeat([0, 0.9, 0], 100))
    assert gain[100:].max() < 0.04


def test_file_starts_closed_on_music_and_open_on_speech():
    assert compute_gain(np.tile(UNCERTAIN, (300, 1)), is_live=False).max() < 0.04
    assert compute_gain(np.repeat([CERTAIN, UNCERTAIN], [50, 250], axis=0), is_live=False)[:50].min() == 1


def test_uncertain_held_note_is_not_attenuated():
    assert compute_gain(np.tile(UNCERTAIN, (300, 1)), f0_confidence=0.9).min() == 1
