import numpy as np
import pytest

from ppgvc.pipeline.frames import SourceFrames
from ppgvc.pipeline.note_detection import NoteDetector
from ppgvc.text.phones import SILENCE_INDEX
from tests.pipeline.support import convert_signal, make_note, measure_gain_db

SPEECH_POWER = 0.005


def make_frames(frame_count, f0_hz=100, confidence=0.0, power=SPEECH_POWER, silence_posterior=1.0):
    posteriors = np.zeros((frame_count, SILENCE_INDEX + 1))
    posteriors[:, SILENCE_INDEX] = silence_posterior
    log2_f0, confidence, power = (np.resize(values, frame_count) for values in (np.log2(f0_hz), confidence, power))
    return SourceFrames(posteriors, posteriors, log2_f0, confidence, posteriors, power)


def detect_last_part(voice, *parts, is_live=True):
    source = SourceFrames(*map(np.concatenate, zip(*parts, strict=True)))
    return np.array(NoteDetector(voice.content_encoder, is_live).push(source))[-len(parts[-1].power) :]


PAUSE = make_frames(50, power=1e-8)
ENSEMBLE = make_frames(150, confidence=0.3)
SPEECH = make_frames(50, confidence=0.9, silence_posterior=0)


@pytest.mark.parametrize("is_live", [True, False])
def test_short_high_note_is_detected_only_without_accompaniment(voice, is_live):
    note = make_frames(30, 500, 0.95)
    assert detect_last_part(voice, PAUSE, note, is_live=is_live).all()
    assert not detect_last_part(voice, ENSEMBLE, note, is_live=is_live).any()


def test_long_note_is_detected_from_its_start_only_in_files(voice):
    note = make_frames(100, 200, 0.95)
    assert detect_last_part(voice, ENSEMBLE, note, is_live=False).all()
    assert detect_last_part(voice, ENSEMBLE, note).argmax() == 79


def test_burst_is_detected_only_if_its_f0_glides(voice):
    glide = make_frames(12, np.geomspace(320, 250, 12), 0.9)
    assert detect_last_part(voice, PAUSE, glide)[2:].all()
    assert not detect_last_part(voice, ENSEMBLE, glide).any()
    assert not detect_last_part(voice, PAUSE, make_frames(12, np.geomspace(110, 80, 12), 0.9)).any()
    assert not detect_last_part(voice, PAUSE, make_frames(12, 300, 0.9)).any()
    assert not detect_last_part(voice, PAUSE, make_frames(12, [300, 310], 0.9)).any()


def test_high_breathy_burst_is_detected_only_soon_after_speech(voice):
    burst = make_frames(12, 500, 0.75)
    assert detect_last_part(voice, SPEECH, PAUSE, burst).all()
    assert not detect_last_part(voice, SPEECH, *[PAUSE] * 5, burst).any()


def test_detection_is_independent_of_block_sizes(voice):
    rng = np.random.default_rng(0)
    f0_hz = 400 * 2 ** np.cumsum(rng.normal(0, 0.02, 600))
    source = make_frames(600, f0_hz, rng.uniform(0.3, 1, 60).repeat(10), 10 ** rng.uniform(-5, -1, 60).repeat(10))
    detector = NoteDetector(voice.content_encoder)
    blocks = np.split(np.arange(600), np.sort(rng.integers(600, size=40)))
    actual = [value for indices in blocks for value in detector.push(SourceFrames(*(x[indices] for x in source)))]
    assert 0 < sum(actual) < 600
    assert actual == list(detect_last_part(voice, source))


@pytest.mark.parametrize("f0_hz", [440, 880])
def test_staccato_notes_keep_their_level_by_whisper(voice, real_whisper, f0_hz):
    notes = np.tile(make_note(f0_hz, 0.3), 4)
    assert abs(measure_gain_db(notes, convert_signal(voice, notes, False, encoder="whisper"))) < 3
