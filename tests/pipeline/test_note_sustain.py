import numpy as np
import pytest

import ppgvc
from tests.pipeline.support import convert_signal, make_note, measure_gain_db
from tests.support.signals import SAMPLE_RATE, make_tone


def measure_lost_fraction(voice, source, converted):
    """Return the fraction of the source's voiced frames that are unvoiced or 20 dB quieter in `converted`."""
    frame_count = len(source) // 160
    source_power, converted_power = (np.resize(audio, (frame_count, 160)).var(axis=1) for audio in (source, converted))
    is_kept = voice.f0_tracker.track(converted).is_voiced[:frame_count] & (converted_power > source_power / 100)
    return 1 - is_kept[voice.f0_tracker.track(source).is_voiced[:frame_count]].mean()


@pytest.mark.parametrize(
    ("f0_hz", "vibrato_octaves", "is_live"), [(80, 0, False), (220, 0, True), (440, 0.04, False), (900, 0, True)]
)
def test_note_of_five_seconds_stays_voiced(voice, f0_hz, vibrato_octaves, is_live):
    note = make_note(f0_hz, 5, vibrato_octaves)
    assert measure_lost_fraction(voice, note, convert_signal(voice, note, is_live)) <= 0.03


@pytest.mark.parametrize("f0_hz", [80, 330])
def test_flat_note_stays_voiced_by_whisper(voice, real_whisper, f0_hz):
    note = make_note(f0_hz, 5)
    assert measure_lost_fraction(voice, note, convert_signal(voice, note, False, encoder="whisper")) <= 0.03


def test_recorded_singing_stays_voiced(voice, real_speech):
    singing, _ = ppgvc.read_audio(real_speech / "singing" / "singing-female.flac", SAMPLE_RATE)
    assert measure_lost_fraction(voice, singing, voice.convert(singing, SAMPLE_RATE)[0]) <= 0.03


def test_sing_keeps_note_in_octave_nearest_to_voice(voice):
    converted, _ = voice.convert(make_note(660, 1), SAMPLE_RATE, sing=True)
    track = voice.f0_tracker.track(converted)
    assert 2 ** np.median(track.log2_f0[track.is_voiced]) == pytest.approx(165, rel=0.01)


@pytest.mark.parametrize("frequency_hz", [440, 1000])
def test_sine_tone_is_not_sung(voice, frequency_hz):
    tone = make_tone(frequency_hz, seconds=2)
    converted, _ = voice.convert(tone, SAMPLE_RATE)
    middle = slice(SAMPLE_RATE // 2, -SAMPLE_RATE // 2)
    assert measure_gain_db(tone[middle], converted[middle]) < -30


def test_mains_hum_is_not_sung(voice):
    hum = sum(make_tone(100 * number, seconds=3) / number for number in range(1, 9)) / 30
    converted, _ = voice.convert(hum, SAMPLE_RATE)
    assert measure_gain_db(hum[-SAMPLE_RATE:], converted[-SAMPLE_RATE : -SAMPLE_RATE // 4]) < -20
